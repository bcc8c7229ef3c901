import {isDeepStrictEqual} from 'node:util'
import type {Workbench} from '../../roles/workbench.js'
import {BatonError} from '../../support/errors.js'
import type {Json} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {Shelf, type Subject} from '../shelf.js'
import type {TrialOutcome} from '../trial/outcome.js'
import type {Given} from '../types.js'
import {Likeness, resultOf} from './likeness.js'
import {originalOf, type Recording, runsIn} from './recording.js'
import {Repeater, type RepeaterParts} from './repeater.js'

const LEAST_SLACK_MS = 100

export interface Divergence {
  readonly node: string
  /** `parameters` is what a node that calls out would have been asked. */
  readonly in: 'runs' | 'result' | 'parameters'
  /** The first run that differs, where the node had several. */
  readonly run?: number
  readonly before: Json
  readonly after: Json
}

export interface Replay {
  readonly subject: Subject
  readonly outcome: TrialOutcome
  /** In the order in which the nodes ran. */
  readonly differences: Divergence[]
  /** The nodes that ran, and gave their recorded output. */
  readonly recordedNodes: string[]
}

/** Runs the execution's own workflow again, or the one in `file`. */
export async function replay(
  recording: Recording,
  {file, timeout}: {readonly file?: string; readonly timeout: number},
  bench: Workbench,
): Promise<Replay> {
  const shelf = new Shelf(bench.catalogue)
  const parts = {bench, shelf, timeout}
  const {id, ...definition} = recording.workflow
  const original = await shelf.compile({id, definition, file: `Execution ${recording.id}`})
  const subject = file === undefined ? original : await shelf.open(file, id)
  const {outcome, repeater} = await repeat(subject, recording, parts)
  // A record has no parameters, so those of the unedited workflow are found by running that too.
  const unedited = file === undefined ? undefined : await repeat(original, recording, parts).catch(unlessBug)

  const slackMs = runsIn(recording).reduce((most, {executionTime}) => Math.max(most, executionTime), 0)
  const likeness = new Likeness(recording.id, slackMs + LEAST_SLACK_MS)
  const [then, now] = [recording.run.resultData.runData, outcome.run.resultData.runData]
  const pairs = subject.nodeNames.map((node): [string, string | undefined] => [node, repeater.pastName(node)])
  const isGone = (name: string): boolean => !pairs.some(([, past]) => past === name) && !original.hostedRootOf(name)
  const startOf = (name: string): number => now[name]?.[0]?.executionIndex ?? Number.MAX_SAFE_INTEGER
  const differences: Divergence[] = []
  for (const [node, past = ''] of pairs.sort(([a], [b]) => startOf(a) - startOf(b))) {
    if (subject.hostedRootOf(node)) continue
    const [before, after] = [(then[past] ?? []).map(resultOf), (now[node] ?? []).map(resultOf)]
    const at = before.slice(0, after.length).findIndex((result, run) => !likeness.holds(result, after[run]))
    const run = before.length > 1 ? at : undefined
    if (at >= 0) differences.push({node, in: 'result', run, before: before[at] as Json, after: after[at] as Json})
    if (before.length !== after.length) differences.push({node, in: 'runs', before: before.length, after: after.length})
    const [asked = [], asking] = [unedited?.outcome.parametersOf(past), outcome.parametersOf(node)]
    // A node whose expression failed was asked nothing.
    const isKnown = asked.length > 0 || unedited?.outcome.run.resultData.error?.node?.name === past
    if (isKnown && asking.length > 0 && !likeness.holds(asked, asking)) {
      differences.push({node, in: 'parameters', before: asked, after: asking})
    }
  }
  for (const node of Object.keys(then).filter(isGone)) {
    if (!subject.plan.nodes.has(node)) differences.push({node, in: 'runs', before: then[node]?.length ?? 0, after: 0})
  }
  const recordedNodes = Object.keys(now).filter((node) => repeater.recorded.has(node))
  return {subject, outcome, differences, recordedNodes}
}

async function repeat(
  subject: Subject,
  recording: Recording,
  parts: RepeaterParts,
): Promise<{outcome: TrialOutcome; repeater: Repeater}> {
  const repeater = new Repeater(subject, recording, parts, parts.bench.settings.nodes.env as Given['env'])
  for (const {node} of subject.runnableNodes()) {
    // The static data of that moment is gone. An edit can only be tried with none.
    const isUnedited = isDeepStrictEqual(node.parameters, originalOf(node, recording)?.parameters)
    if (isUnedited && usesStaticData(node)) repeater.useRecord(node.name)
  }
  const {runData} = recording.run.resultData
  const pastNames = new Map(subject.nodeNames.map((name) => [name, repeater.pastName(name) ?? '']))
  const timeOf = (node: string, run: number): number | undefined => runData[pastNames.get(node) ?? '']?.[run]?.startTime
  return {outcome: await repeater.run({mode: recording.mode, timeOf}), repeater}
}

const usesStaticData = ({parameters}: WorkflowNode): boolean =>
  JSON.stringify(parameters).includes('getWorkflowStaticData')

function unlessBug(error: unknown): undefined {
  if (!(error instanceof BatonError)) throw error
  return undefined
}
