import {isDeepStrictEqual} from 'node:util'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {suggestion} from '../../support/suggestion.js'
import type {Item} from '../../workflow/items.js'
import type {KeyPath} from '../fault.js'
import {finalItems, itemsByOutput, type TrialOutcome} from '../trial/outcome.js'
import {isWholeItem, lowerCased} from './items.js'
import type {Expectation, NodeExpectation} from './schema.js'

/** One way in which a run is not what its case expects. */
export interface Mismatch {
  readonly message: string
  readonly path: KeyPath
  /** The node that went wrong. */
  readonly node?: string
  readonly expected?: Json
  readonly actual?: Json
}

/** Those of nodes come first, in the order in which they ran, since the earliest is likely to cause the rest. */
export async function mismatchesOf(outcome: TrialOutcome, expected: Expectation = {}): Promise<Mismatch[]> {
  const ending = wrongEnding(outcome, expected)
  // What follows from an early end would only bury it.
  if (ending && outcome.status !== 'success') return [ending]
  const startOf = (name: string): number => outcome.runsOf(name)[0]?.executionIndex ?? Number.MAX_SAFE_INTEGER
  const nodes = Object.entries(expected.nodes ?? {}).sort(([a], [b]) => startOf(a) - startOf(b))
  const found = [ending]
  for (const [name, wanted] of nodes) found.push(...(await ofNode(name, wanted, outcome)))

  const node = outcome.run.resultData.lastNodeExecuted
  if (expected.output) {
    const output = await compareItems([expected.output].flat(), finalItems(outcome.run), outcome)
    found.push(differs(`The output, from node "${node}",`, ['output'], ...output, node))
  }
  if (expected.response) found.push(wrongResponse(outcome, expected.response))
  if (expected.staticData) {
    found.push(differs('The static data', ['staticData'], expected.staticData, outcome.staticData))
  }
  for (const [name, rows] of Object.entries(expected.tables ?? {})) {
    found.push(differs(`The table "${name}"`, ['tables', name], rows, asNamed(rows, outcome.tables[name])))
  }
  return found.filter((each) => each !== undefined)
}

function wrongEnding({status, run, waitingAt}: TrialOutcome, expected: Expectation): Mismatch | undefined {
  const wanted = expected.status ?? (expected.error === undefined ? 'success' : 'error')
  const {error, lastNodeExecuted} = run.resultData
  const node = waitingAt ?? error?.node?.name ?? lastNodeExecuted
  if (status === wanted) {
    if (expected.error === undefined || error?.message.includes(expected.error)) return undefined
    return differs(`The error of node "${node}"`, ['error'], expected.error, error?.message ?? null, node)
  }
  const messages = {
    error: `Node "${node}" failed: ${error?.message}${error?.description ? ` (${error.description})` : ''}`,
    waiting: `Node "${node}" is still waiting. Give it one of "answers", or expect the status "waiting".`,
    success: `The run succeeded, and was expected to ${wanted === 'error' ? 'fail' : 'wait'}. It ended at node "${node}".`,
  }
  return {message: messages[status], path: ['expect', 'status'], node}
}

async function ofNode(node: string, wanted: NodeExpectation, outcome: TrialOutcome): Promise<(Mismatch | undefined)[]> {
  const runs = outcome.runsOf(node)
  const at = (key: string): KeyPath => ['nodes', node, key]
  const leastRuns = Object.keys(wanted).length > 0 ? 1 : 0
  if (wanted.runs === undefined ? runs.length < leastRuns : runs.length !== wanted.runs) {
    const times = (count: number): string => (count === 1 ? 'once' : `${count} times`)
    const ran = runs.length > 0 ? `ran ${times(runs.length)}` : 'did not run'
    const aim = wanted.runs === 0 ? 'not to' : `to run${wanted.runs ? ` ${times(wanted.runs)}` : ''}`
    return [{message: `Node "${node}" ${ran}, and was expected ${aim}.`, path: ['expect', ...at('runs')], node}]
  }
  const found: (Mismatch | undefined)[] = []
  if (wanted.parameters) found.push(await wrongParameters(node, wanted.parameters, outcome.parametersOf(node)))
  const outputs = itemsByOutput(runs)
  if (wanted.output) {
    const output = await compareItems([wanted.output].flat(), outputs[0] ?? [], outcome)
    found.push(differs(`The output of node "${node}"`, at('output'), ...output, node))
  }
  for (let index = 0; wanted.outputs && index < Math.max(outputs.length, wanted.outputs.length); index++) {
    const output = await compareItems(wanted.outputs[index] ?? [], outputs[index] ?? [], outcome)
    found.push(differs(`Output ${index} of node "${node}"`, [...at('outputs'), index], ...output, node))
  }
  return found
}

async function wrongParameters(
  node: string,
  wanted: JsonObject | JsonObject[],
  all: JsonObject[],
): Promise<Mismatch | undefined> {
  const path = ['nodes', node, 'parameters']
  const known = Object.keys(all[0] ?? {})
  const unknown = [wanted]
    .flat()
    .flatMap(Object.keys)
    .find((key) => all.length > 0 && !known.includes(key))
  if (unknown !== undefined) {
    const message = `Node "${node}" has no parameter "${unknown}".${await suggestion(unknown, known)}`
    return {message, path: ['expect', ...path, unknown], node}
  }
  const actual = asNamed(wanted, Array.isArray(wanted) ? all : all[0])
  return differs(`A parameter of node "${node}"`, path, wanted, actual, node)
}

function wrongResponse({response}: TrialOutcome, wanted: NonNullable<Expectation['response']>): Mismatch | undefined {
  if (!response) return {message: 'No Respond to Webhook node has answered.', path: ['expect', 'response']}
  const headers = wanted.headers && lowerCased(wanted.headers)
  const actual = {
    status: wanted.status && response.status,
    headers: headers && asNamed(headers, response.headers),
    body: wanted.body === undefined ? undefined : response.body,
  }
  return differs('The response', ['response'], {...wanted, headers}, actual)
}

/** Both sides in the form that the case has chosen. Of a file, only the fields that it names count. */
async function compareItems(
  wanted: JsonObject[],
  items: readonly Item[],
  {files}: TrialOutcome,
): Promise<[Json, Json]> {
  const actual: Json[] = []
  for (const [index, {json, binary = {}}] of items.entries()) {
    const written = wanted[index]
    if (!written || !isWholeItem(written)) actual.push(json)
    else if (!written.binary) actual.push({json})
    else {
      const described = Object.entries(binary).map(async ([key, file]) => {
        const content = await files.read(file)
        return [key, {...file, text: content.toString(), data: content.toString('base64')}]
      })
      actual.push({json, binary: asNamed(written.binary, Object.fromEntries(await Promise.all(described)))})
    }
  }
  return [wanted, actual]
}

/** Leaves out of `actual`, at any depth, the keys that `wanted` does not name. */
function asNamed(wanted: Json | undefined, actual: Json | undefined): Json | undefined {
  if (Array.isArray(wanted) && Array.isArray(actual)) return actual.map((each, at) => asNamed(wanted[at], each) ?? null)
  if (!isJsonObject(wanted) || !isJsonObject(actual)) return actual
  const keys = Object.keys(wanted).filter((key) => Object.hasOwn(actual, key))
  return Object.fromEntries(keys.map((key) => [key, asNamed(wanted[key], actual[key])]))
}

function differs(what: string, path: KeyPath, wanted: Json, found?: Json, node?: string): Mismatch | undefined {
  // As it would be stored: with dates as text, and without what is undefined.
  const [expected, actual]: [Json, Json] = JSON.parse(JSON.stringify([wanted, found]))
  if (isDeepStrictEqual(expected, actual)) return undefined
  return {message: `${what} is not as expected.`, path: ['expect', ...path], node, expected, actual}
}
