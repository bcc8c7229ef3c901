import type {CallList, CallRecord, LossReport} from '../../http/api/losses.js'
import {plain} from '../terminal/style.js'
import {counted} from '../terminal/wording.js'

// Plain lines with no colour, as the terminal and the page share them.

const MAX_CALLS = 10
const MAX_NAME = 60
const MAX_TEXT = 200

function callLine(selfId: string, {executionId, node, run, item, call, label, repeatable}: CallRecord): string {
  const place = [
    executionId !== selfId && `execution ${executionId}`,
    `node "${plain(node, MAX_NAME)}"`,
    run > 0 && `run ${run + 1}`,
    `item ${item}`,
    call > 0 && `call ${call + 1}`,
  ]
  const verdict = repeatable ? 'repeatable' : 'not repeatable'
  return `${place.filter(Boolean).join(', ')}: ${plain(label ?? 'a call', MAX_TEXT)} (${verdict})`
}

export function callLines(selfId: string, {calls, count}: CallList): string[] {
  const shown = calls.slice(0, MAX_CALLS).map((call) => callLine(selfId, call))
  return count > shown.length ? [...shown, `and ${counted(count - shown.length, 'more call')}`] : shown
}

export function lossLines(selfId: string, {losses}: LossReport): string[] {
  return losses.flatMap(({at, cause, inDoubt}) => [
    `${plain(at)}, and recovered: ${plain(cause, MAX_TEXT)}`,
    ...(inDoubt.count ? callLines(selfId, inDoubt).map((line) => `  again: ${line}`) : ['  No call was in doubt.']),
  ])
}

export function doubtLines(selfId: string, {inDoubt}: LossReport): string[] {
  if (!inDoubt) return []
  return inDoubt.count ? callLines(selfId, inDoubt) : ['No call was in doubt.']
}
