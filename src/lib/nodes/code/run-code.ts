import {NodeOperationError} from '../../engine/errors.js'
import type {Effect} from '../../engine/host.js'
import {keepCustomData} from '../../expressions/evaluate.js'
import {abridged, takeSnapshot} from '../../expressions/snapshot.js'
import {onlyComputes} from '../../sandbox/built-in-modules.js'
import type {CodeAnswer, CodeFailure, CodeInput, CodeResult, Dialect} from '../../sandbox/code-protocol.js'
import {type CompiledCode, compileCode} from '../../sandbox/compile-code.js'
import {type Json, type JsonObject, setOwn} from '../../support/json.js'
import {restoreTexts} from '../../support/shared-texts.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {CodeContext} from './context.js'
import {callHelper} from './helpers.js'

export const LANGUAGES = ['javaScript', 'python', 'pythonNative'] as const
export type CodeLanguage = (typeof LANGUAGES)[number]

export interface RunCodeOptions {
  /** Calls the code once for each item, which it sees as `item`. Otherwise it is called once and sees `items`. */
  readonly perItem?: boolean
  readonly dialect?: Dialect
  /** By default JavaScript. */
  readonly language?: CodeLanguage
  /** Further names that the code sees, with their values. A node must always give the same names. */
  readonly variables?: JsonObject
}

const BY_ITS_OWN_MEANS: Effect = {label: 'Code that uses a built-in module', isRepeatable: false}
const compiledByNode = new WeakMap<WorkflowNode, {body: string; compiled: CompiledCode}>()

const READ_INPUT = ['items', 'item', '$input', '$items', '$item', '$json', '$data', '$binary', '$thisItem', '$fromAI']

/**
 * Runs the body of an async function over a node's items, in the sandbox, and gives a result for each call. The calls
 * end at the first that throws, unless the node continues on failure. Rejects if the sandbox had to be ended.
 */
export async function runCode(context: CodeContext, body: string, options: RunCodeOptions = {}): Promise<CodeResult[]> {
  const {node, items, inputs, host, continueOnFail} = context
  const compiled = compiledFor(node, body, options)
  const {dialect, perItem} = compiled
  if ('failure' in compiled) return (perItem ? items : [0]).map(() => ({failure: compiled.failure}))

  const {program, needs, mayLoadAnyModule} = compiled
  // What a module does cannot be seen from here, so the code as a whole counts as a call.
  if (mayLoadAnyModule && !host.settings.sandbox.allowedBuiltins.every(onlyComputes)) {
    await context.effects.begin(0, BY_ITS_OWN_MEANS)
  }
  const scope = inputs === context.scope.inputs ? context.scope : {...context.scope, inputs}
  const wholeInput = perItem || READ_INPUT.some((name) => needs.roots.has(name))
  const snapshot = takeSnapshot(scope, needs, {
    from: 0,
    count: perItem ? items.length : 1,
    extras: options.variables,
    wholeInput,
  })
  const usesStaticData = program.names.some((name) => name.endsWith('getWorkflowStaticData'))
  const staticData = usesStaticData ? await host.staticData() : undefined
  const input: CodeInput = {
    snapshot: abridged(snapshot),
    dialect,
    perItem,
    continueOnFail,
    nodeName: node.name,
    staticData,
  }

  const answer = (await host.sandbox.run({
    kind: 'code',
    programs: [program],
    input: JSON.stringify(input),
    onCall: (name, args) => callHelper(context, name, args),
    stop: host,
  })) as unknown as CodeAnswer

  keepCustomData(scope, answer.customData)
  return keepResults(context, answer, staticData)
}

/** Takes over the static data and the printed lines, and gives the results. */
export function keepResults({node, host}: CodeContext, answer: CodeAnswer, staticData?: JsonObject): CodeResult[] {
  if (staticData) for (const [key, value] of Object.entries(answer.staticData ?? {})) setOwn(staticData, key, value)
  // Someone is watching a run that was started by hand.
  const level = host.execution.mode === 'manual' || host.execution.mode === 'cli' ? 'info' : 'debug'
  for (const line of answer.logs) host.log[level](String(line), {execution: host.execution.id, node: node.name})
  return restoreTexts(answer.results, answer.texts)
}

export function returnedValue({value, invalid}: CodeResult, itemIndex?: number): Json | undefined {
  if (invalid) throw new NodeOperationError(invalid, {itemIndex})
  return value
}

/** What code threw, worded as n8n's Code node words it: the first line of the message, and where it arose. */
export function codeError({message, description, line}: CodeFailure, itemIndex?: number): NodeOperationError {
  const [summary, ...rest] = message.split('\n')
  return new NodeOperationError(`${summary || 'Unknown error'}${line ? ` [line ${line}]` : ''}`, {
    itemIndex,
    description: description ?? (rest.join('\n') || undefined),
  })
}

function compiledFor(node: WorkflowNode, body: string, options: RunCodeOptions): CompiledCode {
  const known = compiledByNode.get(node)
  if (known?.body === body) return known.compiled
  const {dialect = 'code', perItem = false, variables = {}} = options
  const compiled = compileCode(body, {dialect, perItem, variables: Object.keys(variables)})
  compiledByNode.set(node, {body, compiled})
  return compiled
}
