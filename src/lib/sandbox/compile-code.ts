import {type AnyNode, type CatchClause, parse, type Program as Tree} from 'acorn'
import {full} from 'acorn-walk'
import {findNeeds, type Needs} from '../expressions/needs.js'
import {staticKey} from '../expressions/parse.js'
import type {Program} from '../expressions/sandbox.js'
import {messageOf} from '../support/errors.js'
import {mayRequireMore} from './built-in-modules.js'
import type {CodeFailure, Dialect} from './code-protocol.js'

export interface CodeOptions {
  readonly dialect: Dialect
  readonly perItem: boolean
  /** Further names that the code sees, such as a tool's `query`. */
  readonly variables?: readonly string[]
}

interface RunnableCode {
  readonly program: Program
  readonly needs: Needs
  /** Whether it may ask for a built-in module that does more than compute. */
  readonly mayLoadAnyModule: boolean
}

export type CompiledCode = CodeOptions & (RunnableCode | {readonly failure: CodeFailure})

const words = (list: string): string[] => list.split(/\s+/)

const PURE_GLOBALS = words(`$ $binary $data $env $execution $executionId $fromAI $fromAi $fromai $getWorkflowStaticData
  $input $item $itemIndex $items $jmesPath $jmespath $json $mode $node $nodeId $nodeVersion $now $parameter $position
  $prevNode $rawParameter $resumeWebhookUrl $runIndex $self $thisItem $thisItemIndex $thisRunIndex $today $tool $vars
  $webhookId $workflow DateTime Duration Interval Buffer atob btoa TextDecoder TextEncoder URL URLSearchParams console
  module`)
const EFFECTFUL_GLOBALS = words(`helpers require global $evaluateExpression setTimeout setInterval setImmediate
  clearTimeout clearInterval clearImmediate`)
const LEGACY_GLOBALS = words('getWorkflowStaticData getNodeParameter getBinaryDataAsync setBinaryDataAsync')
const DIALECT_GLOBALS: Readonly<Record<Dialect, string[]>> = {
  code: [],
  function: LEGACY_GLOBALS,
  functionItem: [...LEGACY_GLOBALS, 'getBinaryData', 'setBinaryData'],
}

/** Names by which code could have effects, wait, or tell the frozen realm from its own without an error. */
const NEED_OWN_REALM = new Set([
  ...EFFECTFUL_GLOBALS,
  ...words(`getBinaryDataAsync setBinaryDataAsync Promise fromAsync then globalThis arguments eval Function Reflect
    isFrozen isSealed isExtensible getOwnPropertyDescriptor getOwnPropertyDescriptors SharedArrayBuffer Atomics
    WebAssembly FinalizationRegistry`),
])

/** Compiles the body of an async function. Never throws: a syntax error becomes `failure`. */
export function compileCode(body: string, options: CodeOptions): CompiledCode {
  let tree: Tree
  try {
    tree = parse(body, {
      ecmaVersion: 'latest',
      allowReturnOutsideFunction: true,
      allowAwaitOutsideFunction: true,
      allowHashBang: false,
    })
  } catch (error) {
    const line = (error as {loc?: {line: number}}).loc?.line
    return {
      ...options,
      failure: {message: messageOf(error).replace(/ \(\d+:\d+\)$/, ''), description: 'SyntaxError', line},
    }
  }
  const facts = survey(tree)
  // Its rejection would be an error object from outside the realm.
  if (facts.imports) return {...options, failure: {message: 'Code cannot use import(). Use require().'}}

  const own = options.perItem ? 'item' : 'items'
  const offered = [
    ...PURE_GLOBALS,
    ...EFFECTFUL_GLOBALS,
    ...DIALECT_GLOBALS[options.dialect],
    own,
    ...(options.variables ?? []),
  ]
  const names = offered.filter((name) => (facts.variables.has(name) && !facts.topLevel.has(name)) || facts.ofThis(name))
  const needs = findNeeds([tree])
  for (const name of names) needs.roots.add(name === 'getNodeParameter' ? '$parameter' : name)
  const frozen = facts.isWellBehaved ? forFrozenRealm(body, names, facts.catches) : undefined
  const mayLoadAnyModule = names.includes('require') && mayRequireMore(tree)
  // The body starts on the first line, so that errors give the author's line numbers.
  return {...options, needs, mayLoadAnyModule, program: {names, frozen, fresh: `(async function () {${body}\n})`}}
}

interface Survey {
  readonly variables: Set<string>
  /** Names that the code declares for the whole of its body. */
  readonly topLevel: Set<string>
  readonly catches: CatchClause[]
  /** Whether the code may read this name from `this` or from the global object. */
  ofThis(name: string): boolean
  imports: boolean
  isWellBehaved: boolean
}

function survey(tree: Tree): Survey {
  const [variables, members] = [new Set<string>(), new Set<string | undefined>()]
  const topLevel = tree.body.flatMap((node) =>
    node.type === 'VariableDeclaration' && node.kind !== 'var' ? node.declarations : [],
  )
  const facts: Survey = {
    variables,
    topLevel: new Set(topLevel.flatMap(({id}) => (id.type === 'Identifier' ? [id.name] : []))),
    catches: [],
    ofThis: (name) => members.has(name) && ['this', 'globalThis', 'global'].some((owner) => variables.has(owner)),
    imports: false,
    isWellBehaved: true,
  }
  full(tree, (node) => {
    if (node.type === 'Identifier') variables.add(node.name)
    else if (node.type === 'ThisExpression') variables.add('this')
    else if (node.type === 'MemberExpression') members.add(staticKey(node))
    else if (node.type === 'ObjectPattern') {
      for (const one of node.properties) if (one.type === 'Property') members.add(staticKey(one))
    } else if (node.type === 'CatchClause') facts.catches.push(node)
    else if (node.type === 'ImportExpression') facts.imports = true
    facts.isWellBehaved &&= isWellBehaved(node)
  })
  return facts
}

function isWellBehaved(node: AnyNode): boolean {
  switch (node.type) {
    case 'Identifier':
      return !NEED_OWN_REALM.has(node.name)
    case 'MemberExpression':
      // The frozen realm has no `RegExp.$1`.
      return (
        !NEED_OWN_REALM.has(staticKey(node) ?? '') &&
        !(node.object.type === 'Identifier' && node.object.name === 'RegExp')
      )
    case 'ThisExpression':
    case 'AwaitExpression':
      return false
    case 'TryStatement':
      return (
        !node.finalizer && node.handler?.param?.type !== 'ObjectPattern' && node.handler?.param?.type !== 'ArrayPattern'
      )
    case 'FunctionDeclaration':
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return !node.async
    default:
      return !(node.type === 'ForOfStatement' && node.await)
  }
}

/**
 * In strict mode, a write to something frozen or undeclared throws, and each `catch` reports what it caught. So the
 * realm can tell when the code needs a realm of its own after all. Gives nothing for code that is not valid there.
 */
function forFrozenRealm(body: string, names: readonly string[], catches: readonly CatchClause[]): string | undefined {
  let text = body
  for (const {param, body: block} of catches.toSorted((a, b) => b.start - a.start)) {
    const opening = param?.type === 'Identifier' ? `{__caught(${param.name});` : '(__error) {__caught(__error);'
    text = text.slice(0, block.start) + opening + text.slice(block.start + 1)
  }
  const source = `(function (${['__caught', ...names]}) {'use strict'; return function () {${text}\n}})`
  try {
    parse(source, {ecmaVersion: 'latest'})
    return source
  } catch {
    return undefined
  }
}
