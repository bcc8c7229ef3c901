import {setTimeout as sleep} from 'node:timers/promises'
import type {CallerResponse} from '../../engine/host.js'
import {failedPage, finishedPage, lostFilePage, waitingPage} from '../../nodes/forms/between-pages.js'
import type {Ending} from '../../nodes/forms/ending.js'
import {attachment, endingPage} from '../../nodes/forms/ending-page.js'
import {isEnding, isPage} from '../../nodes/forms/sequence.js'
import {type JournalEntry, journalKey} from '../../runtime/observe/journal.js'
import type {Pauses} from '../../runtime/waits/pauses.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {messageOf} from '../../support/errors.js'
import {LOG_LIMITS} from '../../transport/cache.js'
import type {IncomingCall} from './incoming-call.js'
import type {ReceiptParts} from './receipts.js'

/** Most steps are over within this, and then the person sees no page in between. */
const HOLD_MS = 2000
const POLL_MS = {least: 15, most: 200}
const RELOAD_SECONDS = {running: 1, waiting: 3}
const FILE_PARAMETER = 'baton-file'

export interface FormVisitParts extends ReceiptParts {
  readonly pauses: Pauses
}

/** One look at where a form of several pages stands. The database tells, so any main can take the next look. */
export class FormVisit {
  constructor(
    private readonly executionId: string,
    private readonly call: IncomingCall,
    private readonly parts: FormVisitParts,
  ) {}

  /** Gives nothing when the execution waits at a page, which its node shows. */
  async respond(): Promise<CallerResponse | undefined> {
    const {pauses} = this.parts
    const row = await this.untilSettled()
    if (!row) {
      const ending = await this.recall()
      if (ending) return this.show(ending)
      return (await this.hasFailedUnsaved()) ? failedPage() : finishedPage()
    }
    const wait = await pauses.callAwaitedBy(row)
    if (wait && isPage(wait.planned.node)) return undefined
    if (wait && isEnding(wait.planned.node)) {
      const ending = (await wait.parameters()) as Ending
      await this.keep(ending)
      await pauses.wake({id: row.id, epoch: row.epoch, wake: {kind: 'passThrough'}})
      return this.show(ending)
    }
    // Whatever happens after an ending is no concern of the person's.
    const passed = await pauses.endingPassedBy(row)
    if (passed) return this.show(passed)
    if (isFinal(row.status)) return row.status === 'success' ? finishedPage() : failedPage()
    return waitingPage(RELOAD_SECONDS[row.status === 'waiting' ? 'waiting' : 'running'])
  }

  private async untilSettled(): Promise<ExecutionRow | undefined> {
    const {database, clock} = this.parts
    const deadline = clock.monotonic() + (this.call.query[FILE_PARAMETER] === undefined ? HOLD_MS : 0)
    for (let pauseMs = POLL_MS.least; ; pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
      const row = await database.read(() => find(this.executionId))
      const isBusy = row?.status === 'new' || row?.status === 'running'
      if (!isBusy || clock.monotonic() >= deadline || !this.call.isAwaited) return row
      await sleep(pauseMs)
    }
  }

  private async show(ending: Ending): Promise<CallerResponse> {
    const {query, search} = this.call
    const wanted = query[FILE_PARAMETER]
    if (wanted === undefined) return endingPage(ending, (index) => `?${FILE_PARAMETER}=${index}&${search}`)
    const file = ending.kind === 'message' ? ending.files[Number(wanted)] : undefined
    return file && (!file.id || (await this.parts.fileStore.has(file.id))) ? attachment(file) : lostFilePage()
  }

  /** An execution that is not saved is gone a moment after its ending, and a double click or a download comes later. */
  private async keep(ending: Ending): Promise<void> {
    const {cache, log} = this.parts
    const entry = JSON.stringify(ending)
    if (entry.length > LOG_LIMITS.maxBytes) return
    await cache.append(this.cacheKey, [entry], LOG_LIMITS).catch((error) => {
      log.warn(`A form's ending could not be kept for a reload: ${messageOf(error)}`)
    })
  }

  private recall(): Promise<Ending | undefined> {
    return this.lastEntry(this.cacheKey)
  }

  private async hasFailedUnsaved(): Promise<boolean> {
    const last = await this.lastEntry<JournalEntry>(journalKey(this.executionId))
    return last?.type === 'end' && last.data.status !== 'success'
  }

  private async lastEntry<Entry>(key: string): Promise<Entry | undefined> {
    const entry = (await this.parts.cache.read(key).catch(() => undefined))?.entries.at(-1)
    return entry ? JSON.parse(entry) : undefined
  }

  private get cacheKey(): string {
    return `ending:${this.executionId}`
  }
}
