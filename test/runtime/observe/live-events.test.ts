import {afterAll, describe, expect, test} from 'vitest'
import {chatTrigger, listen, say, startChat} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock, until} from '../../helpers/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

describe('live events', () => {
  test('follow any execution through a wait', async () => {
    const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.pause(), nodes.set('{}')])
    await workflow.call()
    const [{id}] = await workflow.reach('waiting')
    const events = await listen(instance.url, id)
    await until(() => events.told().includes('waiting Pause'))
    await instance.must('POST', `/executions/${id}/resume`)
    expect(await events.done).toEqual(['node Hook', 'waiting Pause', 'node Pause', 'node Set', 'end success'])
  })

  test('tell the end of an execution that is not saved', async () => {
    const steps = [nodes.hook('onReceived'), mock.node('unsaved')]
    const workflow = await instance.deploy(steps, {saveDataSuccessExecution: 'none'})
    const release = mock.hold('unsaved')
    await workflow.call()
    const [{query}] = await mock.reached('unsaved')
    const events = await listen(instance.url, query.execution)
    await until(() => events.seen.length)
    release()
    expect(await events.done).toEqual(['node Hook', 'node unsaved', 'end success'])
  })

  test('are bounded, and say so when chunks were dropped', async () => {
    const long = ['A', 'B', 'C'].map((name) => say(name, `={{ "${name}".repeat(3e6) }}`))
    const workflow = await instance.create([chatTrigger(), ...long])
    const id = await startChat(instance, workflow.id)
    await workflow.reach('success')
    const told = await (await listen(instance.url, id)).done
    expect(told[0]).toBe('gap')
    expect(told.filter((line) => line.startsWith('chunk item')).map((line) => line.at(-1))).toEqual(['B', 'C'])
    expect(told.filter((line) => line.startsWith('node'))).toEqual(['node Chat', 'node A', 'node B', 'node C'])
  })

  test('tell of a chunk that is too large to keep as a gap', async () => {
    const workflow = await instance.create([chatTrigger(), say('Huge', '={{ "x".repeat(9e6) }}')])
    const events = await listen(instance.url, await startChat(instance, workflow.id))
    expect((await events.done).slice(-4)).toEqual(['gap', 'chunk end', 'node Huge', 'end success'])
  })

  test('refuse an unknown execution or event id', async () => {
    expect((await listen(instance.url, '987654')).status).toBe(404)
    expect((await listen(instance.url, '1', 'yesterday')).status).toBe(400)
  })
})
