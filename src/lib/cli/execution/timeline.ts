import type {Execution} from '../api/client.js'
import {byStatus, columns, plain, style} from '../terminal/style.js'
import {counted, duration} from '../terminal/wording.js'
import {stepsOf} from './steps.js'
import {turnOf} from './turns.js'

const BAR_WIDTH = 24
const MAX_TURN_TEXT = 40
const MARKS = {success: '✓', error: '✗', crashed: '✗', canceled: '■', waiting: '…', running: '▶', new: '·'} as const

/** Names that begin alike often differ at their end, so the middle goes. */
function shortened(name: string): string {
  const letters = [...name]
  return letters.length <= 32 ? name : `${letters.slice(0, 19).join('')}…${letters.slice(-12).join('')}`
}

export function timelineOf(execution: Execution): string[] {
  const steps = stepsOf(execution)
  const origin = Math.min(...steps.map(({start}) => start))
  const span = Math.max(1, ...steps.map(({end}) => end - origin))
  const rows = steps.map((step) => {
    const {node, status, runs, start, end, busyMs, items, depth} = step
    const from = Math.min(BAR_WIDTH - 1, Math.floor((BAR_WIDTH * (start - origin)) / span))
    const to = Math.max(from + 1, Math.round((BAR_WIDTH * (end - origin)) / span))
    const outcome =
      items === undefined ? byStatus(status, status === 'new' ? 'queued' : status) : counted(items, 'item')
    return [
      `${'  '.repeat(depth)}${byStatus(status, MARKS[status])} ${shortened(plain(node))}${runs.length > 1 ? style.dim(` ×${runs.length}`) : ''}`,
      style.dim('·'.repeat(from)) + byStatus(status, '█'.repeat(to - from)) + style.dim('·'.repeat(BAR_WIDTH - to)),
      duration(busyMs),
      turnOf(step, MAX_TURN_TEXT) ?? outcome,
    ]
  })
  return columns(rows, [2])
}
