import type {RecoveryMode} from '../config/executions.js'
import type {Pause} from '../engine/host.js'
import type {ReplyPlan} from '../engine/trigger.js'
import type {ExecutionMode} from '../workflow/items.js'

export const FINAL_STATUSES = ['success', 'error', 'canceled', 'crashed'] as const
export const STATUSES = ['new', 'running', 'waiting', ...FINAL_STATUSES] as const
export type FinalStatus = (typeof FINAL_STATUSES)[number]
export type Status = (typeof STATUSES)[number]

export function isFinal(status: Status): status is FinalStatus {
  return (FINAL_STATUSES as readonly Status[]).includes(status)
}

/** One that is canceled was stopped by somebody or by its timeout, and is no failure. */
export const FAILED_STATUSES = ['error', 'crashed'] as const

export function isFailed(status: Status): boolean {
  return (FAILED_STATUSES as readonly Status[]).includes(status)
}

/** What an execution is to the one that its `parentId` names. */
export type Relation = 'awaited' | 'detached' | 'error' | 'retry'

/** How an execution goes on after a loss. Its owner fixes this on taking it, as it decides what must be saved when. */
export type Recoverable = Exclude<RecoveryMode, 'off'>

/** A span, as much of it as its children need to know. */
export interface TraceContext {
  readonly traceId: string
  readonly spanId: string
  readonly isSampled: boolean
  /** The `tracestate` that the trace's caller sent. */
  readonly state?: string
}

export interface StoredTrace extends TraceContext {
  readonly parentId?: string
}

/** What an execution inherits from whatever started it. */
export interface Origin {
  /** Set on manual, chat and evaluation runs and their descendants: they load drafts and are not production runs. */
  readonly isTrial?: true
  /** How many sub-workflow calls deep it is. */
  readonly depth?: number
  /** The error workflows that led here, so that a chain of failing handlers ends. */
  readonly handlers?: readonly string[]
  /** The workflows with a policy's limits that await it, at any depth. A call back into one would wait for itself. */
  readonly limitedAbove?: readonly string[]
  /** The place, among its parent's effects, of an awaited child's result. */
  readonly childKey?: string
  /** Someone will read the result from the row, so it is saved whatever the save settings say. */
  readonly keep?: true
  /** Its events are recorded from its start, and not only once somebody asks for them. */
  readonly isRecorded?: true
  /** Its first span, if it was admitted with tracing on. */
  readonly trace?: StoredTrace
}

/** The process that holds an execution's caller. */
export interface CallerAddress {
  readonly processId: string
  readonly callId: number
  readonly reply: ReplyPlan
}

/** A process that takes executions on. */
export interface Owner {
  readonly id: string
  /** Its role, pid and host, as one line of an execution's `holders`. */
  readonly label: string
}

/** An execution's row, without its run object. */
export interface ExecutionRow {
  readonly id: string
  readonly workflowId: string
  readonly versionId: string
  readonly mode: ExecutionMode
  readonly status: Status
  readonly epoch: number
  readonly owner: string | null
  readonly priority: number
  readonly createdAt: number
  readonly startedAt: number | null
  readonly stoppedAt: number | null
  /** The running time of its earlier turns, which counts towards its timeout. */
  readonly spentMs: number
  readonly waitFor: Pause['for'] | null
  /** On a running row: when the Wait that sleeps in place is due. */
  readonly waitTill: number | null
  readonly hasPausedForCall: 0 | 1
  readonly parentId: string | null
  readonly relation: Relation | null
  readonly retrySuccessId: string | null
  /** One line for each process that has held it. */
  readonly holders: string
  /** The JSON of an `Origin`. */
  readonly origin: string | null
  /** The JSON of a `CallerAddress`. */
  readonly caller: string | null
}

/**
 * Aliases hide the numeric `id`, so sort these by `baton_execution.id`. The columns after `state` are left out, since
 * SQLite has to walk through the whole run to reach them.
 */
export const EXECUTION_COLUMNS = `CAST(id AS TEXT) AS id, workflow_id AS "workflowId", version_id AS "versionId", mode,
  status, epoch, owner, priority, created_at AS "createdAt", started_at AS "startedAt", stopped_at AS "stoppedAt",
  spent_ms AS "spentMs", wait_for AS "waitFor", wait_till AS "waitTill", has_paused_for_call AS "hasPausedForCall",
  CAST(parent_id AS TEXT) AS "parentId", relation, CAST(retry_success_id AS TEXT) AS "retrySuccessId",
  holders, origin, caller`

/** A running row, as its owner knows it. The claim is lost once the row is in another status or epoch. */
export interface Claim {
  readonly id: string
  readonly epoch: number
}

/** A `new` row, as its job names it. */
export interface Queued {
  readonly executionId: string
  readonly workflowId: string
  readonly mode: ExecutionMode
  readonly epoch: number
  readonly priority: number
  /** How often it has been recovered. */
  readonly losses: number
  /** Whether its workflow's policy has let it through. */
  readonly isReleased: 0 | 1
}

export const QUEUED_COLUMNS = `CAST(id AS TEXT) AS "executionId", workflow_id AS "workflowId", mode, epoch, priority,
  losses, is_released AS "isReleased"`

/** SQLite uses the partial index on status only when a query repeats the index's condition. */
export const NOT_SUCCESS = `status <> 'success'`
/**
 * For a statement that finds its rows by id or by parent. PostgreSQL would rather read all of a partial index on status,
 * which it takes for empty, however long a backlog has grown since it last looked.
 */
export const STATUS = `status || ''`
export const IS_LIVE = `${STATUS} IN ('new', 'running', 'waiting')`
