import {Builder} from 'xml2js'
import {escapeControls} from '../../support/log.js'
import {toJson} from '../terminal/wording.js'
import type {CaseResult} from './evaluate.js'

/** XML cannot hold these at all, escaped or not. */
const writable = (text: string): string => text.replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
const attribute = (text: string): string => writable(escapeControls(text))

export function junitOf(workflowName: string, results: readonly CaseResult[]): string {
  const suite = attribute(workflowName)
  const count = (wanted: CaseResult['outcome']): number => results.filter(({outcome}) => outcome === wanted).length
  const time = results.reduce((sum, {durationMs}) => sum + durationMs, 0) / 1000
  const totals = {name: suite, tests: results.length, failures: count('failed'), errors: count('error'), time}
  const testcase = results.map(({name, outcome, message = '', executionId, durationMs, expected, actual}) => ({
    $: {name: attribute(name), classname: suite, time: durationMs / 1000},
    ...(outcome !== 'passed' && {
      [outcome === 'failed' ? 'failure' : 'error']: {
        $: {message: attribute(message)},
        _: writable(toJson({expected, actual})),
      },
    }),
    'system-out': `Execution ${executionId}`,
  }))
  return `${new Builder().buildObject({testsuites: {$: totals, testsuite: {$: totals, testcase}}})}\n`
}
