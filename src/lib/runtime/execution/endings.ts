import type {ChildResult} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import type {CallerAddress, ExecutionRow, Origin} from '../../store/execution-row.js'
import type {NewExecution} from '../../store/queries/admission.js'
import {childResultText} from '../../store/queries/effects.js'
import {type Ending, end, type FollowUps} from '../../store/queries/ending.js'
import {summaryOf} from '../../store/queries/failures.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import type {Messages} from '../../transport/messages.js'
import type {RunError} from '../../workflow/items.js'
import type {Queues} from '../admission/queues.js'
import type {Throttle} from '../admission/throttle.js'
import {lastAnswer} from '../callers/replies.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Observer} from '../observe/events.js'
import type {Versions} from '../workflows/versions.js'
import type {ErrorWorkflows} from './error-workflows.js'

export interface EndingParts {
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly versions: Versions
  readonly queues: Queues
  readonly throttle: Throttle
  readonly messages: Messages
  readonly errorWorkflows: ErrorWorkflows
  readonly clock: Clock
  readonly observe: Observer | undefined
}

/** What follows when an execution ends, and how one is ended from outside. */
export class Endings {
  constructor(private readonly parts: EndingParts) {}

  /** Sends out the hints that follow a committed ending. */
  announce({queued, canceled}: FollowUps): void {
    for (const row of queued) this.parts.queues.enqueue(row)
    for (const {id, owner, caller} of canceled) this.tell(id, 'canceled', owner, caller)
  }

  /**
   * Ends an execution without its owner's help, so it works on a frozen worker and on a run object that cannot be read.
   * Says whether it did: the first final status stands.
   */
  async endFromOutside(row: ExecutionRow, status: 'canceled' | 'crashed', reason: RunError): Promise<boolean> {
    const {database, clock, observe} = this.parts
    const {id, workflowId, mode, epoch, parentId} = row
    const origin = parseOrUndefined<Origin>(row.origin)
    const at = clock.now()
    const error = {...reason, timestamp: at}
    const result: ChildResult = {status: 'error', link: {executionId: id, workflowId}, error}
    const place = origin?.childKey
    const node = status === 'crashed' ? await this.nodeOfLost(id) : undefined
    const ending: Ending = {
      id,
      workflowId,
      epoch,
      status,
      error,
      at,
      from: row.status,
      discard: false,
      mayHaveChildren: true,
      failure: summaryOf(error, node),
      errorRun: status === 'crashed' ? await this.errorRunOfLost(row, origin, error, node) : undefined,
      toParent: parentId && place ? {id: parentId, place, result: childResultText(result), wake: true} : undefined,
    }
    const followUps = await database.write((sheet) => end(ending, sheet))
    if (!followUps) return false
    void observe?.({type: 'ended', executionId: id, workflowId, mode, status, durationMs: at - (row.startedAt ?? at)})
    void observe?.({type: 'settled', row, outcome: status})
    this.tell(id, status, row.owner, parseOrUndefined(row.caller))
    this.announce(followUps)
    this.parts.throttle.reconsider(workflowId)
    return true
  }

  /** The stack of its run object, if that can be read, says which node was running. */
  private async nodeOfLost(id: string): Promise<string | undefined> {
    return (await this.parts.storedRuns.read('position', id).catch(() => undefined))?.result.node
  }

  private async errorRunOfLost(
    {id, mode, versionId}: ExecutionRow,
    origin: Origin | undefined,
    error: RunError,
    lastNodeExecuted: string | undefined,
  ): Promise<NewExecution | undefined> {
    const {versions, errorWorkflows} = this.parts
    return errorWorkflows.rowFor({id, mode, version: await versions.get(versionId), origin, error, lastNodeExecuted})
  }

  private tell(
    executionId: string,
    status: 'canceled' | 'crashed',
    owner: string | null,
    caller?: CallerAddress,
  ): void {
    const {messages} = this.parts
    if (owner) messages.send(owner, {type: 'abort-job', executionId})
    if (!caller) return
    const {processId, callId, reply} = caller
    messages.send(processId, {type: 'job-finished', callId, ...lastAnswer(reply, {executionId, status})})
  }
}
