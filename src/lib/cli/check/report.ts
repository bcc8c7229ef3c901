import {plain, style, table} from '../terminal/style.js'
import {counted} from '../terminal/wording.js'
import type {Finding, Verdict} from './check.js'

/** Past this many workflows, each gets only its first problem. */
const MAX_IN_FULL = 20
const MAX_LACKS = 15

export function checkLines(verdicts: readonly Verdict[]): string[] {
  const most = verdicts.length > MAX_IN_FULL ? 1 : Number.POSITIVE_INFINITY
  const runnable = verdicts.filter((verdict) => verdict.runnable).length
  return [
    ...verdicts.flatMap(({file, name, runnable, problems}) => [
      `${runnable ? style.green('✓') : style.red('✗')} ${plain(name, 80)} ${style.dim(plain(file))}`,
      ...problems.slice(0, most).map(({message}) => `    ${plain(message)}`),
      ...(problems.length > most ? [style.dim(`    and ${problems.length - most} more`)] : []),
    ]),
    ...(verdicts.length > 1 ? lackLines(verdicts) : []),
    '',
    `${runnable.toLocaleString('en')} of ${counted(verdicts.length, 'workflow')} can run here.`,
  ]
}

/** What the others lack, commonest first, with how many lack nothing else. */
function lackLines(verdicts: readonly Verdict[]): string[] {
  const counts = new Map<string, {all: number; alone: number}>()
  for (const {problems} of verdicts) {
    const lacks = new Set(problems.map(lackOf))
    for (const lack of lacks) {
      const {all, alone} = counts.get(lack) ?? {all: 0, alone: 0}
      counts.set(lack, {all: all + 1, alone: alone + Number(lacks.size === 1)})
    }
  }
  if (counts.size === 0) return []
  const sorted = [...counts].sort(([, a], [, b]) => b.all - a.all)
  const rows = sorted.slice(0, MAX_LACKS).map(([lack, {all, alone}]) => [`${all}`, `${alone}`, plain(lack, 80)])
  const rest =
    sorted.length > MAX_LACKS ? [style.dim(`and ${sorted.length - MAX_LACKS} more; --json gives them all`)] : []
  return ['', ...table(['WORKFLOWS', 'BY THIS ALONE', 'HELD BACK BY'], rows, [0, 1]), ...rest]
}

function lackOf({code, type, typeVersion}: Finding): string {
  if (code === 'unknown_type') return `${type}`
  if (code === 'unknown_version') return `${type}, version ${typeVersion}`
  return code.replace(/[_-]/g, ' ') + (code.startsWith('unsupported') && type ? ` of ${type}` : '')
}
