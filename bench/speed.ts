import {setTimeout as sleep} from 'node:timers/promises'
import {type Instance, until} from '../test/helpers/instance.js'
import {CALLING_WORKLOADS} from './calling-workloads.js'
import {langChainAlone} from './langchain.js'
import {assertSaved, CONNECTIONS, load} from './load.js'
import {memoryMb} from './resources.js'
import {withService} from './service.js'
import {type Setup, withSubject} from './subject.js'
import {deploy, WORKLOADS, type Workload} from './workloads.js'

/** Figures by name. More is better for those "a second", and less for the rest. */
export type Speed = Record<string, number>

const SETTLE_MS = 3000

/** `hosted` and `agent` are measured only if BATON_PACKAGES names their packages. */
export function measureSpeed(setup: Setup, seconds: number): Promise<Speed> {
  const packages = process.env.BATON_PACKAGES
  return withService(async (url) => {
    const speed = await measureOwnNodes(setup, url, seconds)
    if (!packages) return speed
    for (const name of ['hosted', 'agent'] as const) {
      speed[`${name}, executions a second`] = await withSubject({...setup, packages}, async ({instance}) =>
        rateOf(instance, await CALLING_WORKLOADS[name](instance, url), setup, seconds),
      )
    }
    if (!setup.n8n) speed['LangChain alone, conversations a second'] = await langChainAlone(packages, url, seconds)
    return speed
  })
}

function measureOwnNodes(setup: Setup, url: string, seconds: number): Promise<Speed> {
  return withSubject(setup, async ({instance, start}) => {
    const speed: Speed = {}
    const probe = await deploy(instance, WORKLOADS.echo)
    await instance.halt('SIGTERM')
    const launchedAt = performance.now()
    await start()
    await until(() => load(instance, probe, {requests: 1}))
    speed['time to the first answer, ms'] = performance.now() - launchedAt
    await sleep(SETTLE_MS)
    speed['idle memory, MB'] = memoryMb(instance)

    const {echo, pipeline, code, subflow} = WORKLOADS
    const calls = await CALLING_WORKLOADS.calls(instance, url)
    for (const [name, workload] of Object.entries({echo, pipeline, code, subflow, calls})) {
      speed[`${name}, executions a second`] = await rateOf(instance, workload, setup, seconds)
      if (name === 'echo')
        speed['echo, a lone caller, ms'] = (await load(instance, probe, {seconds: seconds / 3})).medianMs
    }

    const items = await deploy(instance, WORKLOADS.items)
    await until(() => load(instance, items, {requests: 1, size: 500}))
    speed['10,000 items, ms'] = (await load(instance, items, {requests: 3, size: 10_000})).medianMs
    if (!setup.n8n) await assertSaved(instance, items, 4)
    return speed
  })
}

export async function rateOf(instance: Instance, workload: Workload, {n8n}: Setup, seconds: number): Promise<number> {
  const deployed = await deploy(instance, workload)
  await until(() => load(instance, deployed, {requests: 1}))
  const warmUp = await load(instance, deployed, {connections: CONNECTIONS, seconds: seconds / 2})
  const loaded = await load(instance, deployed, {connections: CONNECTIONS, seconds})
  // n8n's queue mode now and then leaves an execution unfinished, which is no reason to stop measuring.
  if (!n8n) await assertSaved(instance, deployed, 1 + warmUp.count + loaded.count)
  return loaded.perSecond
}
