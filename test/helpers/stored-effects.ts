import {callsInDoubt} from '../../src/lib/store/queries/effects.js'
import type {LocalInstance, Stage} from './in-process.js'
import {nodes} from './instance.js'

/** Runs a node, and gives the calls that are in doubt while the mock holds its request to `label`. */
export async function inDoubtAt({instance, mock}: Stage, label: string, node: object) {
  const workflow = await instance.deploy([nodes.hook('onReceived'), node])
  const release = mock.hold(label)
  await workflow.call()
  await mock.reached(label)
  const [{id}] = await workflow.executions()
  const calls = await (instance as LocalInstance).running.core.database.read(() => callsInDoubt(id))
  release()
  await workflow.reach('success')
  return calls.map((call) => `${call.kind}: ${call.label}`)
}
