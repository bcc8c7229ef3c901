import {setTimeout as sleep} from 'node:timers/promises'
import type {Settings} from '../../config/settings.js'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {EarlierCall, Receipt} from '../../engine/trigger.js'
import {lastingKey} from '../../runtime/admission/launch.js'
import type {Database} from '../../store/database.js'
import {isFinal} from '../../store/execution-row.js'
import type {FileStore} from '../../store/file-store.js'
import {type AdmissionKey, findByKey} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import {type Cache, LOG_LIMITS} from '../../transport/cache.js'

const POLL_MS = {least: 20, most: 500}
/** How long after an execution has let go of its caller the first answer may still turn up. */
const GRACE_MS = 1000

export interface ReceiptParts {
  readonly settings: Settings
  readonly clock: Clock
  readonly log: Logger
  readonly database: Database
  readonly cache: Cache
  readonly fileStore: FileStore
}

/**
 * Lets a call count once, on any main. The database says whether it was taken, and the cache keeps for a while what it
 * was answered: after a double click, a browser shows only the second answer.
 */
export class Receipts {
  /** `scope` is a workflow's id, or names a waiting execution, whose row may be gone by the time of a repeat. */
  constructor(
    private readonly scope: string,
    private readonly parts: ReceiptParts,
  ) {}

  static ofExecution(id: string, parts: ReceiptParts): Receipts {
    return new Receipts(`execution ${id}`, parts)
  }

  /** To be committed with the admission or the wake. */
  keyFor({id, digest}: Receipt): AdmissionKey & {readonly scope: string} {
    const {settings, clock} = this.parts
    return {...lastingKey(`call:${id}`, settings.executions, clock), scope: this.scope, alias: `call:${id}:${digest}`}
  }

  async keep(receipt: Receipt, response: CallerResponse): Promise<void> {
    // That is a process turning its callers away, which says nothing of the execution.
    if (response.status === 503) return
    const {cache, log} = this.parts
    const entry = JSON.stringify(response)
    if (entry.length > LOG_LIMITS.maxBytes) return
    await cache.append(this.cacheKey(receipt), [entry], LOG_LIMITS).catch((error) => {
      log.warn(`An answer could not be kept for a repeat of its call: ${messageOf(error)}`)
    })
  }

  /** A repeat waits for the first call's answer, unless its own caller hangs up. */
  async recall(receipt: Receipt, call: {readonly isAwaited: boolean}): Promise<EarlierCall | undefined> {
    const {database} = this.parts
    const {scope, name, alias = name} = this.keyFor(receipt)
    const executionId = await database.read(() => findByKey(scope, name))
    if (!executionId) return undefined
    if (!(await database.read(() => findByKey(scope, alias)))) return {isSame: false}
    let deadline = performance.now() + GRACE_MS
    for (let pauseMs = POLL_MS.least; ; pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
      const response = await this.kept(receipt)
      if (response) return {isSame: true, executionId, response}
      const row = await database.read(() => find(executionId))
      if (row?.caller) deadline = performance.now() + GRACE_MS
      if (performance.now() > deadline || !call.isAwaited) {
        const hasFailed = row && isFinal(row.status) && row.status !== 'success'
        return {isSame: true, executionId, response: jsonResponse(hasFailed ? 500 : 200, undefined)}
      }
      await sleep(pauseMs)
    }
  }

  private async kept(receipt: Receipt): Promise<CallerResponse | undefined> {
    const {cache, fileStore} = this.parts
    // Without the cache, the row still tells how the call went.
    const [entry] = (await cache.read(this.cacheKey(receipt)).catch(() => undefined))?.entries ?? []
    const response: CallerResponse | undefined = entry && JSON.parse(entry)
    const fileId = typeof response?.body === 'object' ? response.body.id : undefined
    return fileId && !(await fileStore.has(fileId)) ? undefined : response
  }

  private cacheKey({id}: Receipt): string {
    return `answer:${this.scope}:${id}`
  }
}
