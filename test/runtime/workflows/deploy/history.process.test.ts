import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../../helpers/in-process.js'
import {chain, nodes} from '../../../helpers/instance.js'
import {describeWith, startPostgres} from '../../../helpers/services.js'

const TITLE = 'pruning spares the last twenty versions of a history, however old they are'

test(TITLE, () => prunesHistory({}))

describeWith('postgres', 'on PostgreSQL', () => {
  test(TITLE, async () => {
    const postgres = await startPostgres()
    onTestFinished(() => postgres.remove())
    await prunesHistory(postgres.env)
  })
})

async function prunesHistory(env: object) {
  const instance = await LocalInstance.open({...env, N8N_WORKFLOW_HISTORY_PRUNE_TIME: '1'})
  onTestFinished(() => instance.remove())
  for (let count = 1; count <= 22; count++) {
    const workflows = [{file: 'a.json', workflow: {...chain([nodes.hook()]), id: 'a'}}]
    await instance.must('POST', '/deploy', {workflows, message: `${count}`})
  }
  await instance.halt()
  instance.clock.advance(2 * 3_600_000)
  await instance.boot()
  await expect.poll(async () => (await instance.must('GET', '/workflows/a/publications')).at(-1).message).toBe('3')
  expect((await instance.must('GET', '/workflows/a/history')).data).toHaveLength(20)
}
