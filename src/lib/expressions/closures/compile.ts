import type {
  AnyNode,
  CallExpression,
  LogicalExpression,
  MemberExpression,
  ObjectExpression,
  TemplateLiteral,
} from 'acorn'
import {asText} from '../guards.js'
import {type Part, staticKey} from '../parse.js'
import {FUNCTIONS, findMethod} from './calls.js'
import {BINARY, UNARY} from './operators.js'
import {compileRoot, type Frame} from './roots.js'
import {computedKey, FAULT, member, primitive} from './values.js'

/** Gives a template's value for one item. Throws an `ExpressionError`, or `INEXACT`. */
export type Closure = (frame: Frame) => unknown

/** Thrown while compiling syntax that is outside the pure part of the language. */
const UNSUPPORTED = Symbol('unsupported')

/** What the links of an optional chain pass along once one of them has met null or undefined. */
const SKIPPED = Symbol('skipped')

/**
 * Compiles the pure part of the language: no functions, loops, assignments or regular expressions. Such a template
 * runs in time linear in its data and can reach nothing else, so it needs no sandbox.
 */
export function compileClosure(parts: readonly Part[]): Closure | undefined {
  try {
    const closures = parts.map((part): Closure => (typeof part === 'string' ? () => part : block(part.tree)))
    if (closures.length === 1) return closures[0]
    return (frame) => {
      let text = ''
      for (const closure of closures) text += asText(primitive(closure(frame)))
      return text
    }
  } catch (thrown) {
    if (thrown === UNSUPPORTED) return undefined
    throw thrown
  }
}

function block(tree: AnyNode): Closure {
  const closure = compile(tree)
  return (frame) => {
    try {
      return closure(frame)
    } catch (thrown) {
      if (thrown === FAULT) return undefined
      throw thrown
    }
  }
}

function supported<T>(value: T | null | undefined | false): T {
  if (value === undefined || value === null || value === false) throw UNSUPPORTED
  return value
}

function compile(node: AnyNode): Closure {
  const root = compileRoot(node)
  if (root) return root
  switch (node.type) {
    case 'Literal': {
      const {value} = supported(!node.regex && node.bigint === undefined && node)
      return () => value
    }
    case 'TemplateLiteral':
      return templateLiteral(node)
    case 'ArrayExpression':
      return list(node.elements)
    case 'ObjectExpression':
      return objectLiteral(node)
    case 'UnaryExpression': {
      const [operate, argument] = [supported(UNARY[node.operator]), compile(node.argument)]
      return (frame) => operate(argument(frame))
    }
    case 'BinaryExpression': {
      const [operate, left, right] = [supported(BINARY[node.operator]), compile(node.left), compile(node.right)]
      return (frame) => operate(left(frame), right(frame))
    }
    case 'LogicalExpression':
      return logical(node)
    case 'ConditionalExpression': {
      const [test, ifTrue, ifFalse] = [compile(node.test), compile(node.consequent), compile(node.alternate)]
      return (frame) => (test(frame) ? ifTrue(frame) : ifFalse(frame))
    }
    case 'ChainExpression': {
      const chain = compile(node.expression)
      return (frame) => {
        const value = chain(frame)
        return value === SKIPPED ? undefined : value
      }
    }
    case 'MemberExpression':
      return memberAccess(node)
    case 'CallExpression':
      return call(node)
    default:
      throw UNSUPPORTED
  }
}

function list(nodes: readonly (AnyNode | null)[]): (frame: Frame) => unknown[] {
  const elements = nodes.map((node) => compile(supported(node)))
  return (frame) => elements.map((element) => element(frame))
}

function templateLiteral({quasis, expressions}: TemplateLiteral): Closure {
  const [head, ...tails] = quasis.map(({value}) => supported(value.cooked))
  const values = expressions.map(compile)
  return (frame) => values.reduce((text, value, at) => `${text}${primitive(value(frame))}${tails[at]}`, head)
}

function objectLiteral({properties}: ObjectExpression): Closure {
  const entries = properties.map((node) => {
    const property = supported(node.type === 'Property' && node)
    const key = supported(staticKey(property))
    return [supported(key !== '__proto__' && key), compile(property.value)] as const
  })
  return (frame) => Object.fromEntries(entries.map(([key, value]) => [key, value(frame)]))
}

function logical(node: LogicalExpression): Closure {
  const [left, right] = [compile(node.left), compile(node.right)]
  if (node.operator === '&&') return (frame) => left(frame) && right(frame)
  if (node.operator === '||') return (frame) => left(frame) || right(frame)
  return (frame) => left(frame) ?? right(frame)
}

function memberAccess(node: MemberExpression): Closure {
  const {optional} = node
  const object = compile(node.object)
  // A number finds an array's element faster than its text does.
  const isIndex = node.property.type === 'Literal' && typeof node.property.value === 'number'
  const name = isIndex ? undefined : staticKey(node)
  const key = name === undefined ? compile(node.property) : undefined
  return (frame) => {
    const target = object(frame)
    if (target === SKIPPED || (optional && target == null)) return SKIPPED
    return member(target, key ? computedKey(key(frame)) : (name as string))
  }
}

function call(node: CallExpression): Closure {
  const {callee} = supported(!node.optional && node)
  const args = list(node.arguments)
  const global = FUNCTIONS.get(dottedName(callee))
  if (global) return (frame) => global(args(frame), frame)
  const access = supported(callee.type === 'MemberExpression' && callee)
  const method = supported(findMethod(supported(staticKey(access))))
  const {optional} = access
  const object = compile(access.object)
  return (frame) => {
    const target = object(frame)
    if (target === SKIPPED || (optional && target == null)) return SKIPPED
    if (target == null) throw FAULT
    return method(target, args(frame))
  }
}

function dottedName(node: AnyNode): string {
  if (node.type === 'Identifier') return node.name
  return node.type === 'MemberExpression' ? `${dottedName(node.object)}.${staticKey(node)}` : ''
}
