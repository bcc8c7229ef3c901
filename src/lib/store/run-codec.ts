import {isDeepStrictEqual} from 'node:util'
import {reviseEarlierOutput} from '../engine/revisions.js'
import {byName, type RunExecutionData, type StackEntry} from '../engine/run-object.js'
import {BatonError} from '../support/errors.js'
import type {EveryField} from '../support/json.js'
import type {Item, NodeRun, RunData} from '../workflow/items.js'
import {fileIdsIn} from './file-ids.js'
import {inputOf, type PackedRun, packRun, unpackRun} from './packed-runs.js'
import {type ListMapper, mapEntries, mapInputs, refer, resolve} from './pending-inputs.js'
import {lastItemOf} from './repeats.js'
import {markSubNodes} from './run-migrations.js'
import {applyChange, changeBetween, entriesToShelve, type ShelfChange} from './shelf.js'
import {
  applyToRounds,
  changeOfRounds,
  NO_ROUNDS,
  putRoundsBack,
  type Rounds,
  type RoundsChange,
  roundsAtHand,
  roundsToShelve,
} from './shelved-rounds.js'

type NamedRun = [node: string, run: NodeRun]
type ResultData = RunExecutionData['resultData']
type ExecutionData = RunExecutionData['executionData']
type Segment = (PackedRun | ShelfChange | RoundsChange)[]
/** The last item that each node has put out, as it was stored. The next may refer to it. */
type LastItems = Map<string, Item | undefined>

/** The run object as a row holds it: without its empty parts, and with the node runs that no segment has. */
interface State extends Pick<RunExecutionData, 'waitTill' | 'parentExecution'> {
  /** Of the stored format. The run object's own `version` is n8n's, and stays 1. */
  readonly version: number
  readonly startData?: RunExecutionData['startData']
  readonly resultData: Partial<Omit<ResultData, 'runData'>>
  readonly executionData: Partial<ExecutionData>
  readonly runs: readonly PackedRun[]
  /** Whether the stack goes on with the entries that the segments have shelved. */
  readonly hasShelf?: true
  /** The same for the waiting inputs. */
  readonly hasShelvedRounds?: true
}

const FORMAT = 3
/** In characters: about what fits into a page of the database beside its row. */
const SHORT = 3000

/** What one save writes. */
export interface Save {
  /** The run object without the node runs that segments hold. It replaces the last one. */
  readonly state: string
  /** The node runs since the last save. It is appended. */
  readonly segment?: string
  /** How many segments there are with this one. */
  readonly segments: number
  readonly fileIds: readonly string[]
  /** The run's custom data, if it has any. A save in mid-run has it only when it has changed. */
  readonly customData?: Readonly<Record<string, string>>
}

/** Writes a run object piece by piece, so that a long execution costs time and bytes in proportion to its length. */
export class RunEncoder {
  /** How many runs of each node the segments hold. */
  private saved: Map<string, number> | undefined
  private lastItems: LastItems | undefined
  private shelf: readonly StackEntry[] = []
  private shelvedRounds: Rounds = NO_ROUNDS
  private savedCustomData: Save['customData']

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
    if (segments.length) encoder.takeIn(segments)
    const lastItems = new Map(encoder.lastItems)
    for (const packed of stored.runs) addRun(runData, packed, lastItems)
    run.executionData = mapInputs(run.executionData, runData, resolve)
    if (stored.hasShelf)
      run.executionData.nodeExecutionStack = run.executionData.nodeExecutionStack.concat(encoder.shelf)
    if (stored.hasShelvedRounds) putRoundsBack(run.executionData, encoder.shelvedRounds)
    if (stored.version === 1) markSubNodes(run)
    return {run, encoder}
  }

  /** The run object without its node runs, and with inputs that may refer to those. */
  static outline(state: string): RunExecutionData {
    return withoutRuns(JSON.parse(state))
  }

  /** For a run that goes on. While it is short, writing all of it again costs less than a row for each save. */
  next(): Save {
    const whole = this.segments === 0 ? this.inline() : undefined
    return whole && whole.state.length < SHORT ? whole : this.append()
  }

  /** Its new node runs become a segment. One that is waiting may yet be dropped, so it stays out. */
  append(): Save {
    const runs = this.unsavedRuns()
    const waiting = runs.at(-1)?.[1].executionStatus === 'waiting' ? runs.splice(-1) : []
    const [lastItems, shelf] = [new Map(this.lastItems), entriesToShelve(this.run)]
    const entries: Segment = this.pack(runs, lastItems)
    const change = changeBetween(this.shelf, shelf)
    if (change) entries.push(mapChange(change, this.run.resultData.runData, refer))
    const rounds = roundsToShelve(this.run.executionData)
    const arrivals = changeOfRounds(this.shelvedRounds, rounds)
    if (arrivals) entries.push(mapRounds(arrivals, this.run.resultData.runData, refer))
    const segment = entries.length ? JSON.stringify(entries) : undefined
    const inState = waiting.length ? this.pack(waiting, new Map(lastItems)) : []
    const state = this.encodeState(inState, shelf.length, rounds.size > 0)
    if (segment) this.segments++
    this.markSaved(runs)
    this.lastItems = lastItems
    this.shelf = shelf
    this.shelvedRounds = rounds
    const fileIds = [...fileIdsIn(state), ...fileIdsIn(segment ?? '')]
    return {state, segment, segments: this.segments, fileIds, customData: this.takeCustomData()}
  }

  /** For a first or last save: everything new stays in the state, so that a short execution is a single row. */
  inline(): Save {
    const state = this.encodeState(this.pack(this.unsavedRuns(), new Map(this.lastItems)), 0, false)
    const customData = unlessEmpty(this.run.resultData.metadata)
    return {state, segments: this.segments, fileIds: fileIdsIn(state), customData}
  }

  private takeCustomData(): Save['customData'] {
    const entries = unlessEmpty(this.run.resultData.metadata)
    if (!entries || isDeepStrictEqual(entries, this.savedCustomData)) return undefined
    this.savedCustomData = {...entries}
    return this.savedCustomData
  }

  private takeIn(segments: readonly string[]): void {
    const {runData} = this.run.resultData
    const rounds = new Map<string, StackEntry>()
    this.lastItems = new Map()
    for (const entry of segments.flatMap((segment): Segment => JSON.parse(segment))) {
      if (Array.isArray(entry)) addRun(runData, entry, this.lastItems)
      else if ('keys' in entry) applyToRounds(rounds, mapRounds(entry, runData, resolve))
      else this.shelf = applyChange(this.shelf, mapChange(entry, runData, resolve))
    }
    this.shelvedRounds = rounds
    this.markSaved(this.unsavedRuns())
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
  private pack(runs: readonly NamedRun[], lastItems: LastItems): PackedRun[] {
    const {runData} = this.run.resultData
    return runs.map(([node, run]) => {
      const before = lastItems.get(node)
      lastItems.set(node, lastItemOf(run.data?.main) ?? before)
      return packRun(node, run, run.metadata?.revisedInputAt === undefined ? inputOf(run, runData) : [], before)
    })
  }

  private encodeState(runs: readonly PackedRun[], shelved: number, hasShelvedRounds: boolean): string {
    const {startData, resultData, executionData, waitTill, parentExecution} = this.run
    const {runData, pinData, metadata, lastNodeExecuted, error} = resultData
    const atHand = shelved
      ? {...executionData, nodeExecutionStack: executionData.nodeExecutionStack.slice(0, -shelved)}
      : executionData
    const {nodeExecutionStack, waitingExecution, waitingExecutionSource, contextData} = mapInputs(
      hasShelvedRounds ? {...atHand, ...roundsAtHand(atHand)} : atHand,
      runData,
      refer,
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
      runs,
      hasShelf: shelved > 0 || undefined,
      hasShelvedRounds: hasShelvedRounds || undefined,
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

function addRun(runData: RunData, packed: PackedRun, lastItems: LastItems): void {
  const [node] = packed
  const before = lastItems.get(node)
  const run = unpackRun(packed, runData, before)
  lastItems.set(node, lastItemOf(run.data?.main) ?? before)
  reviseEarlierOutput(runData, run)
  runData[node] ??= []
  runData[node].push(run)
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  for (const _ in value) return value
  return undefined
}

function mapRounds(change: RoundsChange, runData: RunData, map: ListMapper): RoundsChange {
  return {...change, entries: mapEntries(change.entries, runData, map)}
}

function mapChange({dropped, front, back}: ShelfChange, runData: RunData, map: ListMapper): ShelfChange {
  return {dropped, front: mapEntries(front, runData, map), back: mapEntries(back, runData, map)}
}
