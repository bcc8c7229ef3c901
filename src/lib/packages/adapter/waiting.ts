import type {AnswerLink} from '../../engine/answer-links.js'
import type {Pause} from '../../engine/host.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {Resumable} from '../../engine/trigger.js'
import type {NodeDescription} from '../description.js'
import type {Described} from './described.js'
import type {HostedType} from './hosting.js'

/** Operations that pause the execution until someone answers on a page of n8n's. */
const WAITING_OPERATIONS = ['sendAndWait', 'dispatchAndWait']

export function unsupportedWaits({node}: Described): string[] {
  return WAITING_OPERATIONS.includes(`${node.parameters.operation}`) ? ['an operation that waits for a response'] : []
}

export function resumableOf(_descriptions: readonly NodeDescription[], _hosted: HostedType): Resumable | undefined {
  return undefined
}

export function answerLinkFor(_context: NodeContext<unknown>, _described: Described): AnswerLink | undefined {
  return undefined
}

export function pauseUntil(till: number): Pause {
  return {for: 'call', till}
}
