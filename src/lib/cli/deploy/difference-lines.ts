import {structuredPatch} from 'diff'
import type {Difference} from '../../runtime/workflows/deploy/differences.js'
import type {Json} from '../../support/json.js'
import {LINE_END} from '../../support/json-file.js'
import {plain, style} from '../terminal/style.js'
import {toJson} from '../terminal/wording.js'

/** Two values that are longer together get a line each. */
const MAX_INLINE = 80
const CONTEXT_LINES = 2
/** Comparing takes time by the square of the lines that differ. */
const MAX_EDITS = 2000

const removed = (text: string): string => style.red(`- ${text}`)
const added = (text: string): string => style.green(`+ ${text}`)
const indented = (lines: readonly string[]): string[] => lines.map((line) => `    ${line}`)

/** By node and parameter, with the old value first. */
export function differenceLines(differences: readonly Difference[]): string[] {
  const byNode = new Map<string | null, Difference[]>([[null, []]])
  for (const each of differences) byNode.get(each.node)?.push(each) ?? byNode.set(each.node, [each])
  return indented(
    [...byNode].flatMap(([node, own]) => {
      if (node === null) return own.flatMap(linesOf)
      const whole = own.find(({path}) => path === '')
      if (whole) return (whole.after ? added : removed)(plain(`${node} (${whole.after ?? whole.before})`))
      return [style.bold(plain(node)), ...indented(own.flatMap(linesOf))]
    }),
  )
}

function linesOf({node, path, before, after}: Difference): string[] {
  const label = plain(path)
  if (node === null && path === 'connection') return [(after ? added : removed)(plain(after ?? before))]
  const areTexts = [before, after].every((value) => value === undefined || typeof value === 'string')
  const isCode = /Code$/.test(path) || LINE_END.test(`${before}${after}`)
  const patch = areTexts && isCode ? patchLines(before as string | undefined, after as string | undefined) : []
  if (patch.length > 0) return [`${label}:`, ...indented(patch)]
  if (before === undefined) return [added(`${label}: ${shown(after)}`)]
  if (after === undefined) return [removed(`${label}: ${shown(before)}`)]
  const [old, now] = [shown(before), shown(after)]
  if (old.length + now.length <= MAX_INLINE) return [`${label}: ${style.red(old)} → ${style.green(now)}`]
  return [`${label}:`, ...indented([removed(old), added(now)])]
}

function shown(value: Json | undefined): string {
  return toJson(value ?? null, 0)
}

/** Nothing, if the texts differ only in how their lines end. */
function patchLines(before = '', after = ''): string[] {
  const linesIn = (text: string): string[] => (text ? text.split(LINE_END) : [])
  const [old, now] = [linesIn(before), linesIn(after)]
  const joined = (lines: string[]): string => lines.map((line) => `${line}\n`).join('')
  const options = {context: CONTEXT_LINES, maxEditLength: MAX_EDITS}
  const {hunks} = structuredPatch('', '', joined(old), joined(now), '', '', options) ?? {
    hunks: [{newStart: 1, lines: [...old.map((line) => `-${line}`), ...now.map((line) => `+${line}`)]}],
  }
  return hunks.flatMap(({newStart, lines}) => [
    style.dim(`@@ line ${newStart}`),
    ...lines.map((line) => {
      const text = plain(line.slice(1).replaceAll('\t', '  '))
      return line.startsWith('-') ? removed(text) : line.startsWith('+') ? added(text) : `  ${text}`
    }),
  ])
}
