import {reviseEarlierOutput} from '../engine/revisions.js'
import {byName, type RunExecutionData, type StackEntry} from '../engine/run-object.js'
import {BatonError} from '../support/errors.js'
import type {EveryField} from '../support/json.js'
import type {Item, NodeRun, RunData, Source} from '../workflow/items.js'
import {fileIdsIn} from './file-ids.js'
import {inputOf, type PackedRun, packRun, unpackRun} from './packed-runs.js'
import {markSubNodes} from './run-migrations.js'

type NamedRun = [node: string, run: NodeRun]
type Inputs = StackEntry['data']
type Sources = readonly (Source | null)[] | undefined
type ResultData = RunExecutionData['resultData']
type ExecutionData = RunExecutionData['executionData']

/** The run object as a row holds it: without its empty parts, and with the node runs that no segment has. */
interface State extends Pick<RunExecutionData, 'waitTill' | 'parentExecution'> {
  /** Of the stored format. The run object's own `version` is n8n's, and stays 1. */
  readonly version: number
  readonly startData?: RunExecutionData['startData']
  readonly resultData: Partial<Omit<ResultData, 'runData'>>
  readonly executionData: Partial<ExecutionData>
  readonly runs: readonly PackedRun[]
}

const FORMAT = 2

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
  /** How many runs of each node the segments hold. */
  private saved: Map<string, number> | undefined

  constructor(
    private readonly run: RunExecutionData,
    private segments = 0,
  ) {}

  /** Rebuilds a run object, with an encoder that goes on where the saves left off. */
  static decode(state: string, segments: readonly string[]): {run: RunExecutionData; encoder: RunEncoder} {
    const stored = JSON.parse(state) as State
    if (stored.version > FORMAT) {
      const message = `The execution was saved in format ${stored.version}, by a newer baton.`
      throw new BatonError('conflict', 'newer-run-format', message)
    }
    const run = withoutRuns(stored)
    const encoder = new RunEncoder(run, segments.length)
    const {runData} = run.resultData
    for (const segment of segments) addRuns(runData, JSON.parse(segment))
    if (segments.length) encoder.markSaved(encoder.unsavedRuns())
    addRuns(runData, stored.runs)
    run.executionData = mapInputs(run, (list, output) => ((list as unknown) === AS_SOURCE ? output : list))
    if (stored.version === 1) markSubNodes(run)
    return {run, encoder}
  }

  /** For a run that goes on: its new node runs become a segment. One that is waiting may yet be dropped, so it stays out. */
  append(): Save {
    const runs = this.unsavedRuns()
    const waiting = runs.at(-1)?.[1].executionStatus === 'waiting' ? runs.splice(-1) : []
    const segment = runs.length ? JSON.stringify(this.pack(runs)) : undefined
    const state = this.encodeState(waiting)
    if (segment) this.segments++
    this.markSaved(runs)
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
      for (let index = this.saved?.get(node) ?? 0; index < runs.length; index++) {
        unsaved.push([node, runs[index] as NodeRun])
      }
    }
    return unsaved.sort((a, b) => a[1].executionIndex - b[1].executionIndex)
  }

  private markSaved(runs: readonly NamedRun[]): void {
    this.saved ??= new Map()
    for (const [node] of runs) this.saved.set(node, (this.saved.get(node) ?? 0) + 1)
  }

  /** A run that revises its input cannot refer to that, as a segment may hold it from before. */
  private pack(runs: readonly NamedRun[]): PackedRun[] {
    const {runData} = this.run.resultData
    return runs.map(([node, run]) =>
      packRun(node, run, run.metadata?.revisedInputAt === undefined ? inputOf(run, runData) : []),
    )
  }

  private encodeState(runs: readonly NamedRun[]): string {
    const {startData, resultData, waitTill, parentExecution} = this.run
    const {pinData, metadata, lastNodeExecuted, error} = resultData
    const {nodeExecutionStack, waitingExecution, waitingExecutionSource, contextData} = mapInputs(
      this.run,
      (list, output) => (list && list === output ? (AS_SOURCE as never) : list),
    )
    return JSON.stringify({
      version: FORMAT,
      startData: unlessEmpty(startData),
      resultData: {pinData, metadata: unlessEmpty(metadata), lastNodeExecuted, error},
      executionData: {
        nodeExecutionStack: unlessEmpty(nodeExecutionStack),
        waitingExecution: unlessEmpty(waitingExecution),
        waitingExecutionSource: unlessEmpty(waitingExecutionSource),
        contextData: unlessEmpty(contextData),
      },
      waitTill,
      parentExecution,
      runs: this.pack(runs),
    } satisfies State)
  }
}

function withoutRuns(state: State): EveryField<RunExecutionData> {
  const {startData = {}, resultData, executionData, waitTill, parentExecution} = state
  const {pinData, metadata = {}, lastNodeExecuted, error} = resultData
  return {
    version: 1,
    startData,
    resultData: {runData: byName(), pinData, metadata, lastNodeExecuted, error} satisfies EveryField<ResultData>,
    executionData: {
      nodeExecutionStack: executionData.nodeExecutionStack ?? [],
      waitingExecution: byName(executionData.waitingExecution),
      waitingExecutionSource: byName(executionData.waitingExecutionSource),
      contextData: executionData.contextData ?? {},
    },
    waitTill,
    parentExecution,
  }
}

function addRuns(runData: RunData, runs: readonly PackedRun[]): void {
  for (const packed of runs) {
    const [node] = packed
    const run = unpackRun(packed, runData)
    reviseEarlierOutput(runData, run)
    runData[node] ??= []
    runData[node].push(run)
  }
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  for (const _ in value) return value
  return undefined
}

/** A copy of the stack and the waiting inputs, with each list of items mapped beside the output that its source names. */
function mapInputs(
  {executionData, resultData}: RunExecutionData,
  map: (list: Item[] | null, output: Item[] | null) => Item[] | null,
): EveryField<ExecutionData> {
  const outputOf = (source: Source | null | undefined): Item[] | null =>
    (source &&
      resultData.runData[source.previousNode]?.[source.previousNodeRun ?? 0]?.data?.main?.[
        source.previousNodeOutput ?? 0
      ]) ??
    null
  const mapped = (inputs: Inputs, sources: Sources): Inputs => ({
    main: inputs.main.map((list, index) => map(list, outputOf(sources?.[index]))),
  })
  const {waitingExecutionSource, contextData} = executionData
  const waitingExecution: ExecutionData['waitingExecution'] = byName()
  for (const node in executionData.waitingExecution) {
    const rounds = Object.entries(executionData.waitingExecution[node] ?? {})
    waitingExecution[node] = Object.fromEntries(
      rounds.map(([round, inputs]) => [round, mapped(inputs, waitingExecutionSource[node]?.[round]?.main)]),
    )
  }
  const nodeExecutionStack = executionData.nodeExecutionStack.map(
    ({node, data, source, subNode, round}): EveryField<StackEntry> => ({
      node,
      data: mapped(data, source?.main),
      source,
      subNode,
      round,
    }),
  )
  return {nodeExecutionStack, waitingExecution, waitingExecutionSource, contextData}
}
