import {setTimeout as sleep} from 'node:timers/promises'
import {isFinal} from '../../store/execution-row.js'
import type {ApiClient} from '../api/client.js'
import {patiently} from '../api/waiting.js'
import {LiveView} from '../terminal/live-view.js'
import {plain} from '../terminal/style.js'
import {reportOf} from './report.js'
import {stepsOf} from './timeline.js'

const MIN_PAUSE_MS = 200
/** A large execution is read less often, so that following it keeps the server busy at most a fifth of the time. */
const PAUSE_FACTOR = 4

/** Shows an execution on stderr until it ends: redrawn on a terminal, and elsewhere as a line for each change. */
export async function follow(api: ApiClient, id: string, interrupted: AbortSignal): Promise<void> {
  const view = new LiveView(process.stderr)
  const told = new Set<string>()
  try {
    for (let execution = await api.execution(id); !isFinal(execution.status) && !interrupted.aborted; ) {
      if (process.stderr.isTTY) view.draw(reportOf(execution, await patiently(() => api.surroundings(id))))
      else {
        for (const {node, status, runs} of stepsOf(execution)) {
          const line = `${plain(node)}${runs > 1 ? ` ×${runs}` : ''}: ${status}\n`
          if (!told.has(line)) process.stderr.write(line)
          told.add(line)
        }
      }
      const before = Date.now()
      execution = await patiently(() => api.execution(id))
      const pauseMs = Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * Math.min(Date.now() - before, 1000))
      if (!isFinal(execution.status)) await sleep(pauseMs, undefined, {signal: interrupted}).catch(() => {})
    }
  } finally {
    view.clear()
  }
}
