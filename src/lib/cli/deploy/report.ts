import type {HistoryRecord} from '../../http/api/deploys.js'
import type {WorkflowOutcome} from '../../runtime/workflows/deploy/plan.js'
import {plain, style, table} from '../terminal/style.js'
import {relativeTime} from '../terminal/wording.js'
import {differenceLines} from './difference-lines.js'

const MARKS = {added: style.green('+'), changed: style.yellow('~'), removed: style.red('-')}

/** What mends a problem, by its code. */
const REMEDIES: Readonly<Record<string, string>> = {
  missing_credential: 'Set a credential with "baton credentials:set NAME --type TYPE".',
  missing_variable: 'Set a variable with "baton variables:set KEY=VALUE".',
  missing_table: 'Make a table with "baton tables:create" or "baton tables:import".',
}

export function shortVersion(versionId: string): string {
  return plain(versionId.slice(0, 8))
}

/** Unchanged workflows are only counted. */
export function planLines(workflows: readonly WorkflowOutcome[]): string[] {
  return workflows.flatMap(({id, name, file, change, active, undoesRollback, differences}) => {
    if (change === 'unchanged') return []
    const state = change === 'removed' ? 'unpublished; its executions are kept' : 'stored, but not published'
    return [
      `${MARKS[change]} ${style.bold(plain(name, 80))} ${style.dim(plain(file ? `(${id}) ${file}` : `(${id})`))}`,
      ...(active ? [] : [style.dim(`    ${state}`)]),
      ...(undoesRollback ? [style.yellow('    This undoes a rollback.')] : []),
      ...differenceLines(differences),
      '',
    ]
  })
}

export function tally(workflows: readonly WorkflowOutcome[]): string {
  const counts = ['added', 'changed', 'removed', 'unchanged'].flatMap((kind) => {
    const {length} = workflows.filter(({change}) => change === kind)
    return length > 0 ? `${length.toLocaleString('en')} ${kind}` : []
  })
  return counts.join(', ')
}

/** All that stands in the way of a deploy, a line each, and then what to do about it. */
export function obstacleLines(workflows: readonly WorkflowOutcome[]): string[] {
  const problems = workflows.flatMap(({file, refusals, lacks}) =>
    [...refusals, ...lacks].map((each) => ({file, ...each})),
  )
  return [
    ...problems.map(({file, message}) => `${file}: ${message}.`),
    ...new Set(problems.flatMap(({code}) => REMEDIES[code] ?? [])),
  ]
}

export function historyLines(entries: readonly HistoryRecord[]): string[] {
  const rows = entries.map(({versionId, at, cause, message, isCurrent}) => [
    shortVersion(versionId),
    isCurrent ? style.green('current') : '',
    relativeTime(at),
    plain(cause),
    plain(message?.split(/[\r\n]/)[0] ?? '', 100),
  ])
  return table(['VERSION', '', 'WHEN', 'BY', 'MESSAGE'], rows)
}
