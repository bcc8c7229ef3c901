import {setMaxListeners} from 'node:events'
import {setImmediate as nextTurn} from 'node:timers/promises'
import type {CallerResponse, ChildRequest, ChildResult, RunOutcome, Wake} from '../../engine/host.js'
import {runLoop} from '../../engine/loop.js'
import {createRunExecutionData, type RunExecutionData, type RunStart} from '../../engine/run-object.js'
import type {Scope} from '../../expressions/scope.js'
import type {Workbench} from '../../roles/workbench.js'
import {childStartOf} from '../../runtime/admission/starts.js'
import {childOutput} from '../../runtime/execution/child-output.js'
import {MAX_TIMER_MS} from '../../support/async.js'
import {type JsonObject, parseJson} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {Coverage} from '../cases/coverage.js'
import {CaseFault} from '../fault.js'
import type {Subject} from '../shelf.js'
import type {Given, TestResponse} from '../types.js'
import {wakeFor} from './answers.js'
import {HeldClock} from './clock.js'
import {factsFor} from './facts.js'
import {type Stage, TrialHost, type Turn} from './host.js'
import type {TrialOutcome} from './outcome.js'
import {filesInMemory, ScratchStore} from './scratch.js'
import {Script, type Setting} from './script.js'
import {withStandIns} from './stand-ins.js'
import {startFor, versionOf} from './start.js'

export const DEFAULT_TIMEOUT_S = 30
/** With waits skipped, a loop that polls a constant mock would fill the memory long before its time is up. */
const MAX_NODE_RUNS = 100_000
const MAX_DEPTH = 100
const MAX_PRINTED = 100

/** What a replay knows of the execution that it repeats. */
export interface Past {
  readonly mode?: ExecutionMode
  readonly nodeRuns: number
  /** When that run of the node began. */
  timeOf?(node: string, runIndex: number): number | undefined
}

export interface TrialOptions extends Setting {
  readonly bench: Workbench
  /** Where the paths of files start. */
  readonly folder: string
  /** The nodes that will be asked about, and whether their parameters will be. */
  readonly observed?: ReadonlyMap<string, boolean>
  /** In seconds. */
  readonly timeout: number
  readonly coverage?: Coverage
  /** Takes the lines that Code prints. */
  readonly printed?: string[]
  readonly past?: Past
}

/** Runs a workflow on what a case gives it. Throws a `CaseFault` if that is not enough, or means nothing. */
export async function runTrial(given: Given, options: TrialOptions): Promise<TrialOutcome> {
  const trial = new Trial(given, await Script.of(options, given, options.observed ?? new Map()), options)
  const timer = setTimeout(
    () => trial.giveUp(`after ${options.timeout} s`),
    Math.min(1000 * options.timeout, MAX_TIMER_MS),
  )
  try {
    return await trial.run()
  } finally {
    clearTimeout(timer)
    await trial.scratch.close()
  }
}

/** One case's run: the workflow's execution, and those of its sub-workflows. */
class Trial implements Stage {
  private readonly stopping = new AbortController()
  readonly signal = this.stopping.signal
  readonly files = filesInMemory(() =>
    (this.latest as TrialHost).refuse('would read a file that an instance has stored'),
  )
  readonly bench: Workbench
  readonly folder: string
  readonly isReplay: boolean
  readonly scratch: ScratchStore
  readonly log: Logger
  private readonly clock: HeldClock
  private readonly executions: {readonly host: TrialHost; readonly run: RunExecutionData}[] = []
  private readonly staticData = new Map<Subject, JsonObject>()
  /** The host whose node started last. */
  private latest: TrialHost | undefined
  private nodeRuns = 0
  private response: CallerResponse | undefined
  private waitingAt: string | undefined

  constructor(
    readonly given: Given,
    readonly script: Script,
    private readonly options: TrialOptions,
  ) {
    const {bench, folder, subject, past, printed = []} = options
    setMaxListeners(0, this.signal)
    this.bench = bench
    this.folder = folder
    this.isReplay = past !== undefined
    this.clock = new HeldClock(given.now ? Date.parse(given.now) : Date.now())
    this.scratch = new ScratchStore(bench, this.clock, given.tables)
    this.staticData.set(subject, structuredClone(given.staticData ?? {}))
    const print: Logger['info'] = (line, fields) => {
      if (printed.length < MAX_PRINTED) printed.push(fields?.node ? `${fields.node}: ${line}` : line)
    }
    this.log = {error: print, warn: print, info: print, debug: print}
  }

  async run(): Promise<TrialOutcome> {
    const {subject, past} = this.options
    const start = await startFor(subject, this.given, this.files, this.folder)
    if (this.given.tables) await this.scratch.tables(await this.everyNode())
    const kind = subject.plan.nodes.get(start.node)?.type?.trigger?.kind
    const mode = past?.mode ?? (kind === 'call' ? 'webhook' : kind === 'error' ? 'error' : 'trigger')
    const {run, outcome} = await this.execute({subject, clock: this.clock, depth: 0}, mode, start)
    const executionsOf = (name: string): [typeof this.executions, string] => {
      const [owner, node] = this.script.nodeCalled(name)
      return [this.executions.filter(({host}) => host.turn.subject === owner), node]
    }
    return {
      status: outcome.status as TrialOutcome['status'],
      run,
      waitingAt: outcome.status === 'waiting' ? this.waitingAt : undefined,
      files: this.files,
      response: this.response && (await this.readResponse(this.response)),
      staticData: this.staticDataOf(subject),
      tables: await this.scratch.rows(),
      runsOf(name) {
        const [executions, node] = executionsOf(name)
        return executions.flatMap(({run}) => run.resultData.runData[node] ?? [])
      },
      parametersOf(name) {
        const [executions, node] = executionsOf(name)
        return executions.flatMap(({host}) => host.parameters.get(node) ?? [])
      },
    }
  }

  stop(fault: unknown): never {
    this.stopping.abort(fault)
    throw fault
  }

  giveUp(when: string): void {
    const node = this.latest?.nodeName
    this.stopping.abort(
      new CaseFault('endless', `The run had not ended ${when}, and was stopped at node "${node}".`, {node}),
    )
  }

  staticDataOf(subject: Subject): JsonObject {
    const data = this.staticData.get(subject) ?? {}
    this.staticData.set(subject, data)
    return data
  }

  nodeStarted(host: TrialHost, {node, runIndex}: Scope): void {
    const {past} = this.options
    this.latest = host
    if (past) host.clock.moveTo(past.timeOf?.(node.name, runIndex) ?? 0)
    if (++this.nodeRuns > MAX_NODE_RUNS + (past?.nodeRuns ?? 0)) this.giveUp(`after ${this.nodeRuns - 1} node runs`)
  }

  /** One that nobody awaits also runs to its end at once, but on a clock of its own. */
  async runChild(parent: TrialHost, {workflow, items, awaited}: ChildRequest): Promise<ChildResult> {
    const {id, workflowId} = parent.execution
    const subject = await this.childOf(parent, workflow).catch((fault) => this.stop(fault))
    const depth = parent.turn.depth + 1
    if (depth > MAX_DEPTH) this.giveUp(`${MAX_DEPTH} sub-workflows deep`)
    this.signal.throwIfAborted()
    const version = versionOf(subject)
    const start = childStartOf(version, items, {executionId: id, workflowId, shouldResume: awaited})
    const clock = awaited ? parent.clock : new HeldClock(parent.clock.now())
    const {run, outcome, executionId} = await this.execute({subject, clock, depth}, 'integrated', start)
    const link = {executionId, workflowId: subject.id}
    if (!awaited) return {status: 'started', link}
    if (outcome.status === 'error') return {status: 'error', link, error: outcome.error}
    return outcome.status === 'waiting'
      ? {status: 'waiting', link}
      : {status: 'success', link, outputs: childOutput(run, version)}
  }

  private async childOf(parent: TrialHost, workflow: ChildRequest['workflow']): Promise<Subject> {
    const {shelf, subject} = this.options
    if (this.isReplay) return parent.refuse('would call a sub-workflow')
    if ('definition' in workflow)
      return shelf.compile({...workflow, id: parent.execution.workflowId, file: subject.file})
    if (workflow.id === subject.id) return subject
    const {workflows, faults} = await this.script.workflows()
    const found = workflows.find(({id}) => id === workflow.id)
    if (found) return shelf.compile(found)
    const unread = faults.length > 0 ? ` (${faults[0]})` : ''
    return parent.refuse(
      `calls the workflow ${workflow.id}, which is not in the folder${unread}`,
      'Add its file, or give the node a mock.',
    )
  }

  /** Runs the loop, and wakes it from each pause that the clock or the case can end. */
  private async execute(
    turn: Pick<Turn, 'subject' | 'clock' | 'depth'>,
    mode: ExecutionMode,
    start: RunStart,
  ): Promise<{run: RunExecutionData; outcome: RunOutcome; executionId: string}> {
    const {subject, depth} = turn
    const parts = this.script.partsIn(subject, start.node)
    const problem = subject.problems.find(({node}) => (parts.get(node ?? '') ?? 'watched') === 'watched')
    if (problem)
      this.stop(new CaseFault(problem.code, `${subject.file}: ${problem.message}`, {node: problem.node ?? undefined}))

    const {executionId: first = '1', timezone = this.bench.settings.executions.timezone} = this.given
    const executionId = depth === 0 ? first : `${(Number(first) || 0) + this.executions.length}`
    const execution = factsFor(executionId, mode, turn, {...this.given, timezone})
    const respond = (response: CallerResponse): void => {
      if (depth === 0) this.response ??= response
    }
    const host = new TrialHost(this, {...turn, execution, caller: {isStreaming: false, respond, sendChunk() {}}})
    const [plan, run] = [withStandIns(subject.plan, parts), createRunExecutionData(start)]
    this.executions.push({host, run})
    try {
      for (let wake: Wake | undefined; ; await nextTurn()) {
        const outcome = await runLoop(plan, run, host, wake)
        this.signal.throwIfAborted()
        if (outcome.status !== 'waiting' || outcome.pause.for === 'children') return {run, outcome, executionId}
        const answer = outcome.pause.for === 'time' ? undefined : this.script.nextAnswer(subject, host.scope.node.name)
        wake = await wakeFor(outcome.pause, answer, host).catch((fault) => this.stop(fault))
        if (wake) continue
        this.waitingAt = host.nodeName
        return {run, outcome, executionId}
      }
    } finally {
      this.options.coverage?.note(subject, run.resultData.runData)
    }
  }

  private async everyNode(): Promise<Scope['node'][]> {
    const {workflows} = await this.script.workflows()
    return [this.options.subject.plan, ...workflows].flatMap(({definition}) => definition.nodes)
  }

  private async readResponse({status, headers, body}: CallerResponse): Promise<TestResponse> {
    const text = typeof body === 'object' ? `${await this.files.read(body)}` : body
    const isJson = text !== undefined && `${headers['content-type']}`.includes('json')
    return {status, headers, body: isJson ? (parseJson(text) ?? text) : text}
  }
}
