import type {AnyNode, Pattern} from 'acorn'
import {fullAncestor} from 'acorn-walk'
import {setOwn} from '../support/json.js'
import {staticKey} from './parse.js'

/** The keys that lead into a value. All that lies at its end is read. */
export type Path = readonly string[]

export const WHOLE: readonly Path[] = [[]]

/** How many variables in a row a value is followed through. */
const MAX_HOPS = 3

/** Tells from the syntax which parts of a value some JavaScript reads. In doubt, that is all of it. */
export class PathFinder {
  private readonly parents = new Map<AnyNode, AnyNode | undefined>()
  /** Scopes are ignored, so a variable is taken to be used wherever its name is. */
  private readonly mentions = new Map<string, AnyNode[]>()

  constructor(tree: AnyNode) {
    fullAncestor(tree, (node, _state, ancestors) => {
      this.parents.set(node, ancestors.at(-2))
      if (node.type !== 'Identifier') return
      if (!this.mentions.get(node.name)?.push(node)) this.mentions.set(node.name, [node])
    })
  }

  readFrom(value: AnyNode, hops = 0): readonly Path[] {
    const parent = this.parents.get(value)
    if (parent?.type === 'ChainExpression') return this.readFrom(parent, hops)
    if (parent?.type === 'VariableDeclarator') return parent.init === value ? this.readThrough(parent.id, hops + 1) : []
    if (parent?.type === 'ObjectPattern' && parent.properties.some((one) => 'value' in one && one.value === value))
      return []
    if (parent?.type !== 'MemberExpression' || parent.object !== value || this.isCalled(parent)) return WHOLE
    return beneath(staticKey(parent), () => this.readFrom(parent, hops))
  }

  private readThrough(target: Pattern, hops: number): readonly Path[] {
    if (hops > MAX_HOPS || this.mentions.has('eval')) return WHOLE
    if (target.type === 'Identifier')
      return (this.mentions.get(target.name) ?? []).flatMap((mention) => this.readFrom(mention, hops))
    if (target.type !== 'ObjectPattern') return WHOLE
    return target.properties.flatMap((property) =>
      property.type === 'Property' ? beneath(staticKey(property), () => this.readThrough(property.value, hops)) : WHOLE,
    )
  }

  /** A method sees all of the value that it is called on. */
  private isCalled(member: AnyNode): boolean {
    const parent = this.parents.get(member)
    if (parent?.type === 'ChainExpression') return this.isCalled(parent)
    if (parent?.type === 'TaggedTemplateExpression') return parent.tag === member
    return parent?.type === 'CallExpression' && parent.callee === member
  }
}

function beneath(key: string | undefined, paths: () => readonly Path[]): readonly Path[] {
  if (key === undefined) return WHOLE
  const further = paths()
  // What is never used must still be there to be taken.
  return further.length ? further.map((path) => [key, ...path]) : [[key]]
}

/** A copy of a value with only what the paths lead to. A list keeps its length if that is read. */
export function pick<T>(value: T, paths: readonly Path[], depth = 0): T {
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return value
  if (paths.some(({length}) => length === depth)) return value
  const picked = (Array.isArray(value) ? [] : {}) as Record<string, unknown>
  for (const key of new Set(paths.map((path) => path[depth] as string))) {
    if (!Object.hasOwn(value, key)) continue
    const onward = paths.filter((path) => path[depth] === key)
    setOwn(picked, key, pick(Reflect.get(value, key), onward, depth + 1))
  }
  return picked as T
}
