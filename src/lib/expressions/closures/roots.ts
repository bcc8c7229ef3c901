import type {AnyNode} from 'acorn'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {ExpressionError} from '../errors.js'
import {matchingItem} from '../lineage.js'
import {connectedOutput, nodeNamed} from '../neighbours.js'
import {staticKey} from '../parse.js'
import type {Scope} from '../scope.js'
import {FACTS} from '../snapshot.js'
import {INEXACT} from './values.js'

export interface Frame {
  readonly scope: Scope
  readonly extras: JsonObject | undefined
  index: number
}

type Read<T = unknown> = (frame: Frame) => T

/** The sandbox knows what to say about data that is not there. */
function present<T>(value: T | null | undefined): T {
  if (value === undefined || value === null) throw INEXACT
  return value
}

const CONSTANTS = new Map<string, unknown>([
  ['undefined', undefined],
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
])

/** Roots that only `extras` can supply. */
const EXTRA_ROOTS = new Set(['$response', '$request', '$pageCount', '$credentials'])

const currentItem: Read<Item> = ({scope, index}) => present(scope.inputs[0]?.[index])

/** Compiles a reference to a root, such as `$json` or `$('X').item`. Gives nothing for any other node. */
export function compileRoot(node: AnyNode): Read | undefined {
  if (node.type === 'Identifier') return named(node.name)
  const key = node.type === 'MemberExpression' ? staticKey(node) : undefined
  if (node.type === 'MemberExpression' && key !== undefined) {
    const {object} = node
    if (isNamed(object, '$execution') && key === 'id') return ({scope}) => scope.execution.id
    const item = key === 'json' ? (inputItem(object) ?? itemByIndex(object)) : undefined
    if (item) return (frame) => item(frame).json
  }
  return node.type === 'MemberExpression' || node.type === 'CallExpression' ? ofOtherNode(node) : undefined
}

function named(name: string): Read | undefined {
  if (name === '$json') return (frame) => currentItem(frame).json
  if (name === '$itemIndex') return ({index}) => index
  if (CONSTANTS.has(name)) return () => CONSTANTS.get(name)
  if (EXTRA_ROOTS.has(name)) return ({extras}) => extras?.[name]
  // `$execution` has methods, and a blocked `$env` throws.
  const fact = name === '$execution' ? undefined : FACTS.get(name)
  return fact && (({scope, extras}) => (extras && name in extras ? extras[name] : present(fact(scope))))
}

const isNamed = (node: AnyNode, name: string): boolean => node.type === 'Identifier' && node.name === name

/** Reads `owner.name` or `owner.name()` as `name` or `name()`. */
function accessOf(node: AnyNode): {owner: AnyNode; access: string} | undefined {
  const isCall = node.type === 'CallExpression' && node.arguments.length === 0
  const member = isCall ? node.callee : node
  if (member.type !== 'MemberExpression') return undefined
  return {owner: member.object, access: `${staticKey(member)}${isCall ? '()' : ''}`}
}

/** `$input.item`, `$input.first()` and `$input.last()`. */
function inputItem(node: AnyNode): Read<Item> | undefined {
  const found = accessOf(node)
  if (!found || !isNamed(found.owner, '$input')) return undefined
  if (found.access === 'item') return currentItem
  if (found.access === 'first()') return ({scope}) => present(scope.inputs[0]?.[0])
  return found.access === 'last()' ? ({scope}) => present(scope.inputs[0]?.at(-1)) : undefined
}

function lastOutput(scope: Scope, name: string): Item[] {
  return present(scope.runData[name]?.at(-1)?.data?.main?.[connectedOutput(scope, name)])
}

/** `$node['X']`, which pairs items by their position. */
function itemByIndex(node: AnyNode): Read<Item> | undefined {
  const name = node.type === 'MemberExpression' && isNamed(node.object, '$node') ? staticKey(node) : undefined
  return name === undefined ? undefined : ({scope, index}) => present(lastOutput(scope, name)[index])
}

/** `$('X').item`, `.first()`, `.last()`, `.all()` and `.isExecuted`. */
function ofOtherNode(node: AnyNode): Read | undefined {
  const {owner, access} = accessOf(node) ?? {}
  if (owner?.type !== 'CallExpression' || !isNamed(owner.callee, '$') || owner.arguments.length !== 1) return undefined
  const [argument] = owner.arguments
  const name = argument?.type === 'Literal' ? argument.value : undefined
  if (typeof name !== 'string' || name === '') return undefined
  if (access === 'first()') return ({scope}) => lastOutput(scope, name)[0]
  if (access === 'last()') return ({scope}) => lastOutput(scope, name).at(-1)
  if (access === 'all()') return ({scope}) => lastOutput(scope, name)
  if (access === 'isExecuted')
    return ({scope}) => present(nodeNamed(scope, name)) && Boolean(scope.runData[name]?.length)
  if (access !== 'item') return undefined
  return ({scope, index}) => {
    const match = matchingItem(scope, name, index)
    if (match instanceof ExpressionError) throw nodeNamed(scope, name) ? match : INEXACT
    return present(match)
  }
}
