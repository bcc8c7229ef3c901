import {setTimeout as sleep} from 'node:timers/promises'
import {until} from '../test/helpers/instance.js'
import {assertSaved, CONNECTIONS, load} from './load.js'
import {memoryMb} from './resources.js'
import {type Setup, withSubject} from './subject.js'
import {deploy, WORKLOADS} from './workloads.js'

/** Figures by name. More is better for those "a second", and less for the rest. */
export type Speed = Record<string, number>

const SETTLE_MS = 3000

export function measureSpeed(setup: Setup, seconds: number): Promise<Speed> {
  return withSubject(setup, async ({instance, start}) => {
    const speed: Speed = {}
    // n8n's queue mode now and then leaves an execution unfinished, which is no reason to stop measuring.
    const assertOwnSaved = setup.n8n ? async (): Promise<void> => {} : assertSaved
    const probe = await deploy(instance, WORKLOADS.echo)
    await instance.halt('SIGTERM')
    const launchedAt = performance.now()
    await start()
    await until(() => load(instance, probe, {requests: 1}))
    speed['time to the first answer, ms'] = performance.now() - launchedAt
    await sleep(SETTLE_MS)
    speed['idle memory, MB'] = memoryMb(instance)

    for (const name of ['echo', 'pipeline', 'code', 'subflow'] as const) {
      const workload = await deploy(instance, WORKLOADS[name])
      await until(() => load(instance, workload, {requests: 1}))
      const warmUp = await load(instance, workload, {connections: CONNECTIONS, seconds: seconds / 2})
      const loaded = await load(instance, workload, {connections: CONNECTIONS, seconds})
      await assertOwnSaved(instance, workload, 1 + warmUp.count + loaded.count)
      speed[`${name}, executions a second`] = loaded.perSecond
      if (name === 'echo')
        speed['echo, a lone caller, ms'] = (await load(instance, probe, {seconds: seconds / 3})).medianMs
    }

    const items = await deploy(instance, WORKLOADS.items)
    await until(() => load(instance, items, {requests: 1, size: 500}))
    speed['10,000 items, ms'] = (await load(instance, items, {requests: 3, size: 10_000})).medianMs
    await assertOwnSaved(instance, items, 4)
    return speed
  })
}
