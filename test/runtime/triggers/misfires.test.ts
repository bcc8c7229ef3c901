import {expect, onTestFinished, test} from 'vitest'
import {removeExpiredKeys} from '../../../src/lib/store/queries/pruning.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, outputOf} from '../../helpers/instance.js'

const [HOUR, DAY] = [3_600_000, 86_400_000]
const daily = (triggerAtHour: number) => ({field: 'days', triggerAtHour})
const trigger = (more: object, version = 1.4) =>
  nodes.node('Tick', 'scheduleTrigger', version, {rule: {interval: [daily(6), daily(9), daily(9)]}, ...more})

async function open() {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  return instance
}

test('ticks that were missed are caught up as the policy says, and only by the first leader', async () => {
  const instance = await open()
  const {clock} = instance
  const midnight = Math.ceil(clock.now() / DAY) * DAY
  clock.advance(midnight - clock.now())
  const cases: [node: object, hours: number[]][] = [
    [trigger({}), []],
    [trigger({misfireGraceSeconds: 3600}), []],
    [trigger({misfireGraceSeconds: 10 * 3600}), [81]],
    [trigger({misfirePolicy: 'coalesce'}), [78, 81]],
    [trigger({misfirePolicy: 'coalesce_owner'}), [81]],
    [trigger({misfirePolicy: 'coalesce'}, 1.3), []],
  ]
  const workflows = await Promise.all(cases.map(([node]) => instance.deploy([node])))
  const pace = await instance.deploy([nodes.everySecond()])
  const hoursAfterOutage = async (hours: number) => {
    // Pruning takes every key that it could have by the end of the outage.
    await instance.running.core.database.write(() => removeExpiredKeys(clock.now() + hours * HOUR, 1000))
    await instance.halt('SIGTERM')
    clock.advance(hours * HOUR)
    await instance.boot()
    // Each of these ticks shows that the leader has been through all the schedules once more.
    const rounds = (await pace.executions()).length + 4
    await instance.passTimeUntil(async () => (await pace.executions()).length >= rounds)
    const hourOf = (execution) => (Date.parse(outputOf(execution, 'Tick')[0].timestamp) - midnight) / HOUR
    return Promise.all(workflows.map(async (each) => (await each.executions()).map(hourOf)))
  }

  const expected = cases.map(([, hours]) => hours)
  expect(await hoursAfterOutage(3 * 24 + 12)).toEqual(expected)
  expect(await hoursAfterOutage(5)).toEqual(expected)
})

test.each([{misfirePolicy: 'all'}, {misfireGraceSeconds: -1}])('a publish refuses %o by name', async (wrong) => {
  await expect((await open()).deploy([trigger(wrong)])).rejects.toThrow(Object.keys(wrong)[0])
})
