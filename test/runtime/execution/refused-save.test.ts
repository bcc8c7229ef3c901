import {join} from 'node:path'
import Sqlite from 'better-sqlite3'
import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock} from '../../helpers/instance.js'

test('a save that the database refuses ends the execution, even at a node that continues on failure', async () => {
  const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
  onTestFinished(() => Promise.all([instance.remove(), mock.close()]))
  new Sqlite(join(instance.home, 'baton.sqlite'))
    .exec(`CREATE TRIGGER refuse BEFORE INSERT ON baton_effect
      BEGIN SELECT RAISE(ABORT, 'not today'); END`)
    .close()
  const tolerant = {...mock.node('first'), onError: 'continueRegularOutput'}
  const workflow = await instance.deploy([nodes.hook(), tolerant, mock.node('second')])

  expect((await workflow.call()).status).toBe(500)
  const [failed] = await workflow.reach('error')
  expect(failed.data.resultData.error.message).toBe('The execution could not be completed: not today')
  expect([mock.hits('first'), mock.hits('second')]).toEqual([[], []])
})
