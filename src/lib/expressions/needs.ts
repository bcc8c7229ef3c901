import type {AnyNode} from 'acorn'
import {fullAncestor} from 'acorn-walk'
import {EXTENSION_NAMES} from './extension-names.js'
import {staticKey} from './parse.js'
import {type Path, PathFinder, WHOLE} from './paths.js'

/** Stands for a name that is computed, and so may be any. */
export const ANY = '*'

/** Members of `$('X')`. */
const GIVE_ONE_ITEM = ['first', 'last', 'itemMatching', 'pairedItem']
const GIVE_NO_ITEM = ['isExecuted', 'params', 'context']

/** What some workflow JavaScript may read, so that only that is sent to the sandbox. */
export interface Needs {
  /** Every name that it mentions. */
  readonly roots: Set<string>
  /** The members that it reads of `$json` and of `$input`. */
  readonly json: Set<string>
  readonly input: Set<string>
  /** The members that it reads of other nodes, by node; `runs` stands for any run but the last. */
  readonly nodes: Map<string, Set<string>>
  /** What it reads within those nodes' items. Of a node that is not here, that is all. */
  readonly paths: Map<string, readonly Path[]>
}

export function emptyNeeds(): Needs {
  return {roots: new Set(), json: new Set(), input: new Set(), nodes: new Map(), paths: new Map()}
}

export function mergeNeeds(all: readonly Needs[]): Needs {
  if (all.length === 1) return all[0] as Needs
  const merged = emptyNeeds()
  for (const needs of all) {
    for (const kind of ['roots', 'json', 'input'] as const) for (const name of needs[kind]) merged[kind].add(name)
    for (const [node, members] of needs.nodes) {
      for (const member of members) needNode(merged, node, member, [])
      needPaths(merged, node, needs.paths.get(node) ?? WHOLE)
    }
  }
  return merged
}

export function findNeeds(trees: readonly AnyNode[]): Needs {
  const needs = emptyNeeds()
  for (const tree of trees) {
    let finder: PathFinder | undefined
    const readFrom = (value: AnyNode): readonly Path[] => {
      finder ??= new PathFinder(tree)
      return finder.readFrom(value)
    }
    fullAncestor(tree, (node, _state, ancestors) => {
      // A root may also be reached as a member: `$item(0).$node`, `this.$input`.
      const member = node.type === 'MemberExpression' ? staticKey(node) : undefined
      if (node.type === 'Identifier') noteRoot(needs, node.name, ancestors, readFrom)
      else if (member?.startsWith('$')) noteRoot(needs, member, ancestors, readFrom)
    })
  }
  return needs
}

function needNode(needs: Needs, node: string, member: string, paths = WHOLE): void {
  needs.nodes.set(node, (needs.nodes.get(node) ?? new Set<string>()).add(member))
  needPaths(needs, node, paths)
}

function needPaths(needs: Needs, node: string, paths: readonly Path[]): void {
  needs.paths.set(node, [...(needs.paths.get(node) ?? []), ...paths])
}

/** `path` ends with the root itself. */
function noteRoot(
  needs: Needs,
  root: string,
  path: readonly AnyNode[],
  readFrom: (value: AnyNode) => readonly Path[],
): void {
  needs.roots.add(root)
  const up = (levels: number): AnyNode | undefined => path[path.length - 1 - levels]
  const memberAt = (levels: number): string => {
    const node = up(levels)
    return (node?.type === 'MemberExpression' && node.object === up(levels - 1) && staticKey(node)) || ANY
  }
  const argumentsAt = (levels: number): AnyNode[] | undefined => {
    const node = up(levels)
    return node?.type === 'CallExpression' && node.callee === up(levels - 1) ? node.arguments : undefined
  }
  const nodeName = (): string => {
    const name = argumentsAt(1)?.[0]
    return name?.type === 'Literal' ? String(name.value) : ANY
  }
  /** Whether a call has at most this many arguments, and so names no run. */
  const takesAtMost = (count: number, levels: number): boolean =>
    argumentsAt(levels)?.every((one, index) => index < count && one.type !== 'SpreadElement') ?? false

  if (root === '$json') needs.json.add(argumentsAt(2) || EXTENSION_NAMES.has(memberAt(1)) ? ANY : memberAt(1))
  else if (root === '$input') needs.input.add(memberAt(1))
  else if (root.toLowerCase() === '$fromai') needs.input.add('first')
  else if (root === '$node') {
    const member = memberAt(2)
    const paths = member === 'json' ? readFrom(up(2) as AnyNode).map((keys) => ['json', ...keys]) : WHOLE
    needNode(needs, memberAt(1), member === ANY ? ANY : `$node.${member}`, paths)
  } else if (root === '$') {
    const member = memberAt(2)
    const item = member === 'item' ? up(2) : GIVE_ONE_ITEM.includes(member) && argumentsAt(3) && up(3)
    needNode(needs, nodeName(), member, item ? readFrom(item) : GIVE_NO_ITEM.includes(member) ? [] : WHOLE)
    if (['all', 'first', 'last'].includes(member) && !takesAtMost(1, 3)) needNode(needs, nodeName(), 'runs', [])
  } else if (root === '$items') {
    needs.input.add('all')
    if (!takesAtMost(0, 1)) needNode(needs, nodeName(), takesAtMost(2, 1) ? 'all' : 'runs')
  } else if (root === '$item' && memberAt(2) !== ANY) needs.input.add('all')
  else if (root === '$item' || root === '$evaluateExpression') {
    for (const names of [needs.roots, needs.json, needs.input]) names.add(ANY)
    needNode(needs, ANY, ANY)
  }
}
