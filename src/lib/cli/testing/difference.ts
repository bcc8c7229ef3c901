import {structuredPatch} from 'diff'
import {type Json, withSortedKeys} from '../../support/json.js'
import {plain, style} from '../terminal/style.js'
import {counted, toJson} from '../terminal/wording.js'

const MAX_LINES = 60
const MAX_LINE_LENGTH = 300
/** The time that a diff takes grows with the square of this. */
const MAX_EDITS = 2000

/** A line diff of two values as JSON, with what is gone first. The order of keys is no difference. */
export function jsonDiffLines(before: Json | undefined, after: Json | undefined): string[] {
  const [old, next] = [before, after].map((value) => `${toJson(withSortedKeys(value ?? null))}\n`) as [string, string]
  const patch = structuredPatch('', '', old, next, '', '', {context: 3, maxEditLength: MAX_EDITS})
  const lines = patch?.hunks.flatMap(({lines}, at) => (at > 0 ? [' …', ...lines] : lines)) ?? firstLinesApart(old, next)
  const shown = lines.slice(0, MAX_LINES).map((line) => {
    const text = plain(`${line[0]} ${line.slice(1)}`, MAX_LINE_LENGTH)
    return line[0] === '-' ? style.red(text) : line[0] === '+' ? style.green(text) : style.dim(text)
  })
  return lines.length > MAX_LINES ? [...shown, `  and ${counted(lines.length - MAX_LINES, 'more line')}`] : shown
}

function firstLinesApart(before: string, after: string): string[] {
  const [old, next] = [before.split('\n'), after.split('\n')]
  const from = Math.max(
    0,
    old.findIndex((line, at) => line !== next[at]),
  )
  const some = (lines: string[], sign: string): string[] => lines.slice(from, from + 20).map((line) => sign + line)
  return [...some(old, '-'), ...some(next, '+'), ' …']
}
