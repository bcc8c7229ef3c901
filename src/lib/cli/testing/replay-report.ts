import type {Divergence, Replay} from '../../testing/replay/replay.js'
import type {Execution} from '../api/client.js'
import {plain, style} from '../terminal/style.js'
import {counted, some} from '../terminal/wording.js'
import {jsonDiffLines} from './difference.js'

const MAX_DIFFERENCES = 10
const MAX_NAMED = 12

/** The replay in the form of an execution. It keeps the id of the one that it repeats, as its expressions saw that. */
export function asExecution(execution: Execution, {subject, outcome: {status, run}}: Replay): Execution {
  const {name, nodes, connections, settings} = subject.plan.definition
  const isWaiting = status === 'waiting'
  return {
    ...execution,
    status,
    finished: status === 'success',
    waitTill: isWaiting ? (run.waitTill ?? null) : null,
    waitFor: isWaiting ? (execution.waitFor ?? 'call') : null,
    workflowData: {id: subject.id, name, nodes, connections, settings},
    data: run,
    customData: run.resultData.metadata,
  }
}

export function replayLines({id, status}: Execution, {outcome, differences, recordedNodes}: Replay): string[] {
  const ending = outcome.status === status ? `${status}, as then` : `${outcome.status}, and was ${status}`
  const lines = [`Replayed execution ${id}: its status is ${ending}.`]
  if (recordedNodes.length > 0) lines.push(style.dim(`Taken from the record: ${plain(some(recordedNodes, MAX_NAMED))}`))
  if (differences.length === 0) return [...lines, 'Every node did what it did then.']
  lines.push(
    `${style.red('- then')}  ${style.green('+ now')}`,
    ...differences.slice(0, MAX_DIFFERENCES).flatMap(linesOf),
  )
  const more = differences.length - MAX_DIFFERENCES
  return more > 0 ? [...lines, `and ${counted(more, 'more difference')}, which --json lists`] : lines
}

function linesOf({node, in: part, run, before, after}: Divergence): string[] {
  const name = style.bold(plain(node))
  if (part === 'runs') return [`${name} has ${counted(after as number, 'run')}, and had ${before}.`]
  const what =
    part === 'parameters'
      ? 'would be called differently, so its recorded result may not hold'
      : `has another result${run === undefined ? '' : ` in run ${run + 1}`}`
  return [`${name} ${what}:`, ...jsonDiffLines(before, after).map((line) => `  ${line}`)]
}
