import type {AnyNode, CallExpression, ChainExpression, MemberExpression} from 'acorn'
import {full} from 'acorn-walk'
import {ExpressionError} from './errors.js'
import {EXTENSION_NAMES} from './extension-names.js'
import {VISIBLE_GLOBALS} from './guards.js'
import {type Block, type Part, staticKey} from './parse.js'

/** A template as JavaScript for a realm. */
export interface Rewritten {
  /** A function of the realm's helpers (`__`), and then of `names`. */
  readonly source: string
  readonly names: readonly string[]
  /** Whether it may change the data that it reads, and so must be given copies. */
  readonly mutates: boolean
}

const MUTATORS = /\b(push|pop|shift|unshift|splice|sort|fill|copyWithin|assign|freeze|seal|preventExtensions)\b/

export function rewriteTemplate(parts: readonly Part[]): Rewritten {
  const names = new Set<string>()
  let mutates = false
  const print = (block: Block): string => {
    mutates ||= MUTATORS.test(block.source)
    full(block.tree, (node) => {
      if (node.type === 'Identifier' && !VISIBLE_GLOBALS.has(node.name)) names.add(node.name)
      mutates ||= node.type === 'AssignmentExpression' || node.type === 'UpdateExpression'
      mutates ||= node.type === 'UnaryExpression' && node.operator === 'delete'
    })
    return `__.block(() => (${new Printer(block.source).print(block.tree)}))`
  }
  const [first] = parts
  const body =
    parts.length === 1 && typeof first === 'object'
      ? print(first)
      : parts.map((part) => (typeof part === 'string' ? JSON.stringify(part) : `__.text(${print(part)})`)).join(' + ')
  names.delete('__')
  return {source: `(function (${['__', ...names]}) { return ${body || "''"} })`, names: [...names], mutates}
}

const isNode = (value: unknown): value is AnyNode => typeof value === 'object' && value !== null && 'start' in value

function extensionName({callee, optional}: CallExpression): string | undefined {
  if (optional || callee.type !== 'MemberExpression' || callee.computed || callee.object.type === 'Super') return
  const name = staticKey(callee)
  return name !== undefined && EXTENSION_NAMES.has(name) ? name : undefined
}

/** Prints a tree as its own source, but for extension calls, `$if` and computed keys. */
class Printer {
  /** Nodes whose value a surrounding function holds already. */
  private readonly held = new Set<AnyNode>()

  constructor(private readonly source: string) {}

  print(node: AnyNode): string {
    if (this.held.has(node)) return '__held'
    if (node.type === 'CallExpression') return this.call(node)
    if (node.type === 'ChainExpression') return this.chain(node.expression)
    if (node.type === 'MemberExpression' && node.computed && staticKey(node) === undefined) {
      return this.splice(node, (child) =>
        child === node.property ? `__.key((${this.print(child)}))` : this.print(child),
      )
    }
    return this.splice(node)
  }

  private call(node: CallExpression): string {
    const {callee} = node
    const list = (): string[] =>
      node.arguments.map((one) => (one.type === 'SpreadElement' ? this.print(one) : `(${this.print(one)})`))
    if (callee.type === 'Identifier' && callee.name === '$if') {
      const [test, ifTrue, ifFalse = 'false'] = list()
      if (ifTrue === undefined) throw new ExpressionError('$if needs a condition and a value')
      return `__.same(${test} ? ${ifTrue} : ${ifFalse})`
    }
    const name = extensionName(node)
    if (name === undefined) return this.splice(node)
    return `__.extend((${this.print((callee as MemberExpression).object)}), '${name}', [${list()}])`
  }

  /** An extension call ends a chain, so a `?.` before one becomes a test around all that follows it. */
  private chain(top: ChainExpression['expression']): string {
    let hasExtension = false
    for (let link: AnyNode = top; link.type === 'CallExpression' || link.type === 'MemberExpression'; ) {
      if (link.type === 'MemberExpression' && link.optional && hasExtension) {
        const base = link.object
        const value =
          base.type === 'CallExpression' || base.type === 'MemberExpression' ? this.chain(base) : this.print(base)
        this.held.add(base)
        return `__.unlessNullish((${value}), (__held) => ${this.print(top)})`
      }
      hasExtension ||= link.type === 'CallExpression' && extensionName(link) !== undefined
      link = link.type === 'CallExpression' ? link.callee : link.object
    }
    return this.print(top)
  }

  private splice(node: AnyNode, print = (child: AnyNode): string => this.print(child)): string {
    // Widest first, as the key of `{a = 1}` lies inside its value.
    const children = Object.values(node)
      .flat()
      .filter(isNode)
      .sort((a, b) => a.start - b.start || b.end - a.end)
    let text = ''
    let at = node.start
    for (const child of children) {
      if (child.start < at) continue
      text += this.source.slice(at, child.start) + print(child)
      at = child.end
    }
    return text + this.source.slice(at, node.end)
  }
}
