import {stat} from 'node:fs/promises'
import {dirname, resolve} from 'node:path'
import type {Workbench} from '../roles/workbench.js'
import {BatonError} from '../support/errors.js'
import {isJsonObject} from '../support/json.js'
import {lineFinder, parseJson, readTextFile, refuseRepeatedKeys, refuseUnreadable} from '../support/json-file.js'
import {findJsonFiles, isTestFile} from '../workflow/files.js'
import {Coverage, type WorkflowCoverage} from './cases/coverage.js'
import {type Mismatch, mismatchesOf} from './cases/expectations.js'
import {checkCase, checkTestFile} from './cases/schema.js'
import {CaseFault, type KeyPath, unknownName} from './fault.js'
import {Shelf, shelved} from './shelf.js'
import {runTrial, type TrialOptions} from './trial/trial.js'

/** Cases that are under way together share their trips to the sandbox. */
const CASES_AT_ONCE = 16

export interface Failure extends Omit<Mismatch, 'path'> {
  /** In the test file. */
  readonly line: number
}

export interface TestedCase {
  readonly name: string
  /** `failed` is a run that was not as expected, and `error` a case that could not be run to its end. */
  readonly outcome: 'passed' | 'failed' | 'error'
  readonly durationMs: number
  readonly failures: Failure[]
  /** What its Code printed. */
  readonly printed: string[]
}

export interface TestedFile {
  readonly file: string
  /** Why none of its cases could be run. It names the file. */
  readonly error?: string
  readonly cases: TestedCase[]
}

export interface SuiteResult {
  readonly passed: number
  /** A file that cannot be read counts as one. */
  readonly failed: number
  readonly files: TestedFile[]
  readonly coverage: WorkflowCoverage[]
  /** Those that were read, as a test's own or in search of a sub-workflow. */
  readonly workflowFiles: string[]
}

export interface SuiteOptions {
  /** For each case, in seconds. */
  readonly timeout: number
  /** Only the cases with this in their names are run. */
  readonly only?: string
  onFile?(tested: TestedFile): void
}

/** Runs the given test files, and those below the given folders. */
export async function runSuite(
  paths: readonly string[],
  bench: Workbench,
  options: SuiteOptions,
): Promise<SuiteResult> {
  const {files, folders} = await findTests(paths)
  const shared = {bench, shelf: new Shelf(bench.catalogue), coverage: new Coverage(), timeout: options.timeout}
  const tested: TestedFile[] = []
  for (const file of files) {
    const result = await testFile(file, {...shared, places: folders}, options.only)
    if (!result.error && result.cases.length === 0) continue
    tested.push(result)
    options.onFile?.(result)
  }
  if (tested.length === 0) throw new BatonError('notFound', 'no-tests', `No case has "${options.only}" in its name.`)
  const cases = tested.flatMap(({cases}) => cases)
  const passed = cases.filter(({outcome}) => outcome === 'passed').length
  const failed = cases.length - passed + tested.filter(({error}) => error).length
  return {passed, failed, files: tested, coverage: shared.coverage.report(), workflowFiles: shared.shelf.filesRead}
}

async function findTests(paths: readonly string[]): Promise<{files: string[]; folders: string[]}> {
  const [files, folders] = [new Map<string, string>(), [] as string[]]
  for (const path of paths) {
    const isFolder = (await stat(path).catch((error) => refuseUnreadable(path, error))).isDirectory()
    if (isFolder) folders.push(path)
    for (const file of isFolder ? (await findJsonFiles([path])).filter(isTestFile) : [path])
      files.set(resolve(file), file)
  }
  if (files.size > 0) return {files: [...files.values()], folders}
  throw new BatonError('notFound', 'no-tests', `There is no *.test.json file in ${paths.join(', ')}.`)
}

type Shared = Omit<TrialOptions, 'subject' | 'folder'>

async function testFile(file: string, shared: Shared, only = ''): Promise<TestedFile> {
  let lineOf: (path: KeyPath) => Promise<number> = async () => 1
  try {
    const text = await readTextFile(file)
    const find = lineFinder(text)
    lineOf = async (path) => (await find(path)) ?? 1
    const content = await parseJson(text, file)
    if (isJsonObject(content) && 'nodes' in content) {
      throw new BatonError(
        'invalid',
        'invalid-test',
        `${file}: this is a workflow. Give its *.test.json file, or the folder.`,
      )
    }
    // A second "expect" would drop the first, and the case would pass unchecked.
    await refuseRepeatedKeys(text, file)
    const {workflow, cases} = await checkTestFile(content)
    const options = await settingOf(file, workflow, shared)
    const chosen = cases.flatMap((written, index) => {
      const name = isJsonObject(written) && typeof written.name === 'string' ? written.name : `Case ${index + 1}`
      return name.includes(only) ? {written, name, lineOf: (path: KeyPath) => lineOf(['cases', index, ...path])} : []
    })
    const results: TestedCase[] = []
    const due = chosen.entries()
    const work = async (): Promise<void> => {
      for (const [at, each] of due) results[at] = await testCase(each, options)
    }
    await Promise.all(Array.from({length: CASES_AT_ONCE}, work))
    return {file, cases: results}
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    const place = error instanceof CaseFault ? `${file}, line ${await lineOf(error.place.path ?? [])}: ` : ''
    return {file, error: place + error.message, cases: []}
  }
}

/** Sub-workflows are looked for from the workflow's own file outwards. */
async function settingOf(file: string, workflow: string | object, shared: Shared): Promise<TrialOptions> {
  const {shelf} = shared
  const folder = dirname(file)
  try {
    if (typeof workflow !== 'string') {
      const subject = await shelf.compile(shelved(workflow, file))
      return {...shared, subject, folder, places: [folder, ...shared.places]}
    }
    const path = resolve(folder, workflow)
    return {...shared, subject: await shelf.open(path), folder, places: [path, dirname(path), folder, ...shared.places]}
  } catch (error) {
    throw error instanceof BatonError ? new CaseFault(error.code, error.message, {path: ['workflow']}) : error
  }
}

interface WrittenCase {
  readonly written: unknown
  readonly name: string
  lineOf(path: KeyPath): Promise<number>
}

async function testCase({written, name, lineOf}: WrittenCase, options: TrialOptions): Promise<TestedCase> {
  const [startedAt, printed] = [performance.now(), [] as string[]]
  const result = async (outcome: TestedCase['outcome'], found: Mismatch[]): Promise<TestedCase> => {
    const durationMs = Math.round(performance.now() - startedAt)
    const failures = await Promise.all(found.map(async ({path, ...rest}) => ({...rest, line: await lineOf(path)})))
    return {name, outcome, durationMs, failures, printed}
  }
  try {
    const {expect, ...given} = await checkCase(written)
    const tables = Object.keys(given.tables ?? {})
    const unknown = Object.keys(expect?.tables ?? {}).find((table) => !tables.includes(table))
    if (unknown !== undefined) throw await unknownName('given table', unknown, tables, ['expect', 'tables', unknown])
    const observed = new Map(Object.entries(expect?.nodes ?? {}).map(([node, of]) => [node, 'parameters' in of]))
    const mismatches = await mismatchesOf(await runTrial(given, {...options, observed, printed}), expect)
    return await result(mismatches.length > 0 ? 'failed' : 'passed', mismatches)
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    const {path = [], node} = error instanceof CaseFault ? error.place : {}
    return result('error', [{message: error.message, path, node}])
  }
}
