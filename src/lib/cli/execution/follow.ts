import {setTimeout as sleep} from 'node:timers/promises'
import type {LiveEvent} from '../../runtime/observe/live-events.js'
import {isFinal} from '../../store/execution-row.js'
import {within} from '../../support/async.js'
import type {ApiClient} from '../api/client.js'
import {watch} from '../api/events.js'
import {patiently} from '../api/waiting.js'
import {LiveView} from '../terminal/live-view.js'
import {plain} from '../terminal/style.js'
import {reportOf} from './report.js'

const REDRAW_MS = 200
/** A large execution is read less often, so that following it keeps the server busy at most a fifth of the time. */
const PAUSE_FACTOR = 4

/** Shows an execution on stderr until it ends: redrawn on a terminal, and elsewhere as a line for each event. */
export async function follow(api: ApiClient, id: string, interrupted: AbortSignal): Promise<void> {
  if (isFinal((await api.record(id)).status)) return
  if (process.stderr.isTTY) return redraw(api, id, interrupted)
  await watch(api, id, interrupted, (event) => {
    const line = lineOf(event)
    if (line) process.stderr.write(`${line}\n`)
  })
}

function lineOf({type, data}: LiveEvent): string | undefined {
  if (type === 'waiting') return `${plain(data.node)}: waiting`
  if (type !== 'node') return undefined
  return `${plain(data.node)}${data.runIndex > 0 ? ` ×${data.runIndex + 1}` : ''}: ${data.executionStatus}`
}

/** The report is read again only after an event. It shows what is saved, so the latest event stands below it. */
async function redraw(api: ApiClient, id: string, interrupted: AbortSignal): Promise<void> {
  const view = new LiveView(process.stderr)
  const left = new AbortController()
  const read = (): Promise<Parameters<typeof reportOf>> =>
    patiently(() => Promise.all([api.execution(id), api.relatives(id), api.losses(id)]))
  let shown = await read()
  let latest: string | undefined
  let isOutdated = false
  const watching = watch(api, id, AbortSignal.any([interrupted, left.signal]), (event) => {
    latest = lineOf(event) ?? latest
    isOutdated ||= event.type !== 'chunk'
  }).then(() => true)
  // Its failure is thrown by the loop below, which may be busy when it comes.
  watching.catch(() => {})
  try {
    while (!(await within(REDRAW_MS, watching))) {
      view.draw([...reportOf(...shown), ...(latest ? ['', latest] : [])])
      if (!isOutdated) continue
      isOutdated = false
      const before = Date.now()
      shown = await read()
      await sleep(PAUSE_FACTOR * Math.min(Date.now() - before, 1000), undefined, {signal: interrupted}).catch(() => {})
    }
  } finally {
    left.abort()
    view.clear()
  }
}
