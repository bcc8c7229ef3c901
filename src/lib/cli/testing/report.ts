import {stripVTControlCharacters} from 'node:util'
import type {WorkflowCoverage} from '../../testing/cases/coverage.js'
import type {Failure, SuiteResult, TestedCase, TestedFile} from '../../testing/suite.js'
import type {JunitSuite} from '../evaluation/junit.js'
import {plain, style} from '../terminal/style.js'
import {counted, duration, some} from '../terminal/wording.js'
import {jsonDiffLines} from './difference.js'

const MAX_NAMED = 12

const indented = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`)

/** Cases that pass are listed only with `isVerbose`. */
export function fileLines({file, error, cases}: TestedFile, isVerbose: boolean): string[] {
  if (error) return [`${style.red('✗')} ${plain(error)}`]
  const failed = cases.filter(({outcome}) => outcome !== 'passed')
  const tally = counted(cases.length, 'case') + (failed.length > 0 ? `, ${failed.length} failed` : '')
  const mark = failed.length > 0 ? style.red('✗') : style.green('✓')
  const shown = (isVerbose ? cases : failed).flatMap((each) => caseLines(each, file))
  return [`${mark} ${plain(file)} ${style.dim(`(${tally})`)}`, ...indented(shown)]
}

function caseLines({name, outcome, failures, printed}: TestedCase, file: string): string[] {
  const said = printed.map((line) => style.dim(plain(line, 500)))
  if (outcome === 'passed') return [`${style.green('✓')} ${plain(name)}`, ...indented(said)]
  const details = failures.flatMap((failure) => failureLines(failure, file))
  return [`${style.red('✗')} ${style.bold(plain(name))}`, ...indented([...details, ...said]), '']
}

function failureLines({message, line, expected, actual}: Failure, file: string): string[] {
  const head = `${plain(message, 2000)} ${style.dim(`(${plain(file)}:${line})`)}`
  if (expected === undefined) return [head]
  return [head, `${style.red('- expected')}  ${style.green('+ actual')}`, ...jsonDiffLines(expected, actual)]
}

export function summaryLines({passed, failed, coverage}: SuiteResult, ms: number): string[] {
  const tally = [style.green(`${passed} passed`), (failed > 0 ? style.red : String)(`${failed} failed`)].join(', ')
  return [
    '',
    ...coverage.flatMap(coverageLines),
    ...(coverage.length > 0 ? [''] : []),
    `${tally} ${style.dim(`(${duration(ms)})`)}`,
  ]
}

function coverageLines({workflow, nodes, branches, unreachedNodes, unreachedBranches}: WorkflowCoverage): string[] {
  const shares = [`${nodes - unreachedNodes.length} of ${counted(nodes, 'node')}`]
  if (branches > 0) shares.push(`${branches - unreachedBranches.length} of ${counted(branches, 'branch', 'branches')}`)
  const list = (title: string, names: string[]): string[] =>
    names.length > 0 ? [style.yellow(`  ${title} that no case reached: ${plain(some(names, MAX_NAMED))}`)] : []
  return [
    `${plain(workflow)}: ${shares.join(' and ')} reached`,
    ...list('Nodes', unreachedNodes),
    ...list(
      'Branches',
      unreachedBranches.map(({node, label}) => `${node} (${label})`),
    ),
  ]
}

/** A file that cannot be read is a suite of one case, so that CI shows it. */
export function junitSuites({files}: SuiteResult): JunitSuite[] {
  return files.map(({file, error, cases}) => ({
    name: file,
    cases: error
      ? [{name: file, outcome: 'error', durationMs: 0, message: error}]
      : cases.map(({name, outcome, durationMs, failures, printed}) => ({
          name,
          outcome,
          durationMs,
          message: failures[0]?.message,
          details: stripVTControlCharacters(failures.flatMap((failure) => failureLines(failure, file)).join('\n')),
          output: printed.map((line) => plain(line)).join('\n') || undefined,
        })),
  }))
}
