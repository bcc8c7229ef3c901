import {Builder} from 'xml2js'
import {escapeControls} from '../../support/log.js'

export interface JunitCase {
  readonly name: string
  readonly outcome: 'passed' | 'failed' | 'error'
  readonly durationMs: number
  readonly message?: string
  /** These two may have line ends, and no other control characters. */
  readonly details?: string
  readonly output?: string
}

export interface JunitSuite {
  readonly name: string
  readonly cases: readonly JunitCase[]
}

/** XML cannot hold these at all, escaped or not. */
const writable = (text: string): string => text.replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
const attribute = (text: string): string => writable(escapeControls(text))

export function junitOf(name: string, suites: readonly JunitSuite[]): string {
  const testsuite = suites.map((suite) => ({
    $: totalsOf(suite),
    testcase: suite.cases.map((each) => testcaseOf(each, suite.name)),
  }))
  const totals = totalsOf({name, cases: suites.flatMap(({cases}) => cases)})
  return `${new Builder().buildObject({testsuites: {$: totals, testsuite}})}\n`
}

function totalsOf({name, cases}: JunitSuite): object {
  const count = (wanted: JunitCase['outcome']): number => cases.filter(({outcome}) => outcome === wanted).length
  const time = cases.reduce((sum, {durationMs}) => sum + durationMs, 0) / 1000
  return {name: attribute(name), tests: cases.length, failures: count('failed'), errors: count('error'), time}
}

function testcaseOf({name, outcome, durationMs, message = '', details = '', output}: JunitCase, suite: string): object {
  const fault = {$: {message: attribute(message)}, _: writable(details)}
  return {
    $: {name: attribute(name), classname: attribute(suite), time: durationMs / 1000},
    ...(outcome !== 'passed' && {[outcome === 'failed' ? 'failure' : 'error']: fault}),
    ...(output && {'system-out': writable(output)}),
  }
}
