import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'

/** What lets a node wait for a person. `onWait` is told until when, in epoch milliseconds. */
export function waitingFunctions(call: NodeCall, _onWait: (till: number) => void): Loose {
  return call.lacking('putExecutionToWait', 'getSignedResumeUrl')
}
