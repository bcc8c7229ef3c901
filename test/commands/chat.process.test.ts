import {afterAll, expect, test} from 'vitest'
import {chatTrigger, say} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {startMock} from '../helpers/instance.js'
import {onTerminal} from '../helpers/terminal.js'

const [instance, mock] = await Promise.all([LocalInstance.served(), startMock()])
afterAll(() => instance.remove().then(mock.close))

test('the chat command shows a reply as it streams, until Ctrl-C', async () => {
  const {id} = await instance.create([chatTrigger(), say('Looking'), mock.node('never')])
  mock.hold('never')
  const terminal = onTerminal(instance, ['chat', id])
  await terminal.shows('> ')
  terminal.type('hi\r')
  await terminal.shows('Looking')
  terminal.type('\x03')
  expect(await terminal.exited).toBe(0)
})
