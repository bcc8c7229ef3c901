import type {Pause, Wake} from '../../engine/host.js'
import {resolveRawParameters} from '../../engine/parameters.js'
import type {PlannedNode} from '../../engine/plan.js'
import type {Scope} from '../../expressions/scope.js'
import {waitsOnForm} from '../../nodes/forms/sequence.js'
import {messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {isWholeItem} from '../cases/items.js'
import {CaseFault} from '../fault.js'
import type {Answer} from '../types.js'
import type {TrialHost} from './host.js'

/** How the paused node goes on, as it would after `baton resume` or at its time. Gives nothing if it stays waiting. */
export async function wakeFor(pause: Pause, answer: Answer | undefined, host: TrialHost): Promise<Wake | undefined> {
  const {nodeName, scope} = host
  const place = {path: ['answers', nodeName], node: nodeName}
  if (pause.for === 'time' || answer === null) {
    if (pause.till === undefined) {
      throw new CaseFault('invalid-test', `Node "${nodeName}" has no time limit, so it would wait for ever.`, place)
    }
    host.clock.moveTo(pause.till)
    return {kind: 'passThrough'}
  }
  if (!answer) return undefined
  const items = isWholeItem(answer)
    ? await host.readItems([answer])
    : await itemFor(answer, scope, host).then(
        (item) => [item],
        (error) => {
          throw new CaseFault('invalid-test', `The answer for node "${nodeName}": ${messageOf(error)}`, place)
        },
      )
  return {kind: 'items', items}
}

async function itemFor(answer: JsonObject, scope: Scope, {turn, clock, sandbox}: TrialHost): Promise<Item> {
  const planned = turn.subject.plan.nodes.get(scope.node.name) as PlannedNode
  const {node, type} = planned
  const question = scope.runData[node.name]?.at(-1)?.metadata?.question
  if (question) {
    const {itemForInput} = await import('../../nodes/questions/answers.js')
    return itemForInput({node, question}, [answer], clock.now())
  }
  if (!waitsOnForm(node)) return type?.resumable?.itemFor?.(node, answer) ?? {json: answer}
  const [{formOf}, {typedAnswers}, {submittedItem}] = await Promise.all([
    import('../../nodes/forms/form.js'),
    import('../../nodes/forms/typed-answers.js'),
    import('../../nodes/forms/submission.js'),
  ])
  const kept = type?.resumable?.keepsParameters && (scope.contextData[`node:${node.name}`]?.parameters as JsonObject)
  const form = formOf(node, kept || (await resolveRawParameters(planned, scope, sandbox)))
  return submittedItem(typedAnswers([answer], form), {
    node,
    form,
    timezone: scope.execution.timezone,
    time: clock.now(),
  })
}
