import {byName, type RunExecutionData, type StackEntry} from '../engine/run-object.js'
import type {Item, NodeRun, RunData, Source} from '../workflow/items.js'
import {fileIdsIn} from './file-ids.js'

type NamedRun = [node: string, run: NodeRun]
type Inputs = StackEntry['data']
type Sources = readonly (Source | null)[] | undefined

/** Stands for a list of items that is the output which its source names. */
const AS_SOURCE = 'source'

/** What one save writes. */
export interface Save {
  /** The run object without the node runs that segments hold. It replaces the last one. */
  readonly state: string
  /** The node runs since the last save. It is appended. */
  readonly segment?: string
  /** How many segments there are with this one. */
  readonly segments: number
  readonly fileIds: readonly string[]
}

/** Writes a run object piece by piece, so that a long execution costs time and bytes in proportion to its length. */
export class RunEncoder {
  private savedRuns: Map<string, number> | undefined

  constructor(
    private readonly run: RunExecutionData,
    private segments = 0,
  ) {}

  /** Rebuilds a run object, with an encoder that goes on where the saves left off. */
  static decode(state: string, segments: readonly string[]): {run: RunExecutionData; encoder: RunEncoder} {
    const {runs, ...run} = JSON.parse(state) as RunExecutionData & {runs: NamedRun[]}
    const runData: RunData = byName()
    const add = (named: readonly NamedRun[]): void => {
      for (const [node, nodeRun] of named) {
        runData[node] ??= []
        runData[node].push(nodeRun)
      }
    }
    const encoder = new RunEncoder(run, segments.length)
    run.resultData.runData = runData
    for (const segment of segments) add(JSON.parse(segment))
    if (segments.length) encoder.markSaved()
    add(runs)
    run.executionData = mapInputs(run, (list, output) => ((list as unknown) === AS_SOURCE ? output : list))
    return {run, encoder}
  }

  /** For a run that goes on: its new node runs become a segment. One that is waiting may yet be dropped, so it stays out. */
  append(): Save {
    const runs = this.unsavedRuns()
    const waiting = runs.at(-1)?.[1].executionStatus === 'waiting' ? runs.splice(-1) : []
    const segment = runs.length ? JSON.stringify(runs) : undefined
    const state = this.encodeState(waiting)
    if (segment) this.segments++
    this.markSaved()
    return {state, segment, segments: this.segments, fileIds: [...fileIdsIn(state), ...fileIdsIn(segment ?? '')]}
  }

  /** For a first or last save: everything new stays in the state, so that a short execution is a single row. */
  inline(): Save {
    const state = this.encodeState(this.unsavedRuns())
    return {state, segments: this.segments, fileIds: fileIdsIn(state)}
  }

  private unsavedRuns(): NamedRun[] {
    const {runData} = this.run.resultData
    const unsaved: NamedRun[] = []
    for (const node in runData) {
      const runs = runData[node] ?? []
      for (let index = this.savedRuns?.get(node) ?? 0; index < runs.length; index++) {
        unsaved.push([node, runs[index] as NodeRun])
      }
    }
    return unsaved.sort((a, b) => a[1].executionIndex - b[1].executionIndex)
  }

  private markSaved(): void {
    this.savedRuns = new Map(
      Object.entries(this.run.resultData.runData).map(([node, runs]) => [
        node,
        runs.length - (runs.at(-1)?.executionStatus === 'waiting' ? 1 : 0),
      ]),
    )
  }

  private encodeState(runs: NamedRun[]): string {
    const {run} = this
    const executionData = mapInputs(run, (list, output) => (list && list === output ? (AS_SOURCE as never) : list))
    return JSON.stringify({...run, resultData: {...run.resultData, runData: undefined}, executionData, runs})
  }
}

/** A copy of the stack and the waiting inputs, with each list of items mapped beside the output that its source names. */
function mapInputs(
  {executionData, resultData}: RunExecutionData,
  map: (list: Item[] | null, output: Item[] | null) => Item[] | null,
): RunExecutionData['executionData'] {
  const outputOf = (source: Source | null | undefined): Item[] | null =>
    (source &&
      resultData.runData[source.previousNode]?.[source.previousNodeRun ?? 0]?.data?.main?.[
        source.previousNodeOutput ?? 0
      ]) ??
    null
  const mapped = (inputs: Inputs, sources: Sources): Inputs => ({
    main: inputs.main.map((list, index) => map(list, outputOf(sources?.[index]))),
  })
  const waitingExecutionSource = byName(executionData.waitingExecutionSource)
  const waitingExecution = byName(executionData.waitingExecution)
  for (const node in waitingExecution) {
    const rounds = Object.entries(waitingExecution[node] ?? {})
    waitingExecution[node] = Object.fromEntries(
      rounds.map(([round, inputs]) => [round, mapped(inputs, waitingExecutionSource[node]?.[round]?.main)]),
    )
  }
  const nodeExecutionStack = executionData.nodeExecutionStack.map((entry) => ({
    ...entry,
    data: mapped(entry.data, entry.source?.main),
  }))
  return {...executionData, nodeExecutionStack, waitingExecution, waitingExecutionSource}
}
