import {
  type AnyNode,
  type AssignmentProperty,
  type Expression,
  type MemberExpression,
  type Property,
  parse,
} from 'acorn'
import {full} from 'acorn-walk'
import {messageOf} from '../support/errors.js'
import {ExpressionError} from './errors.js'
import {checkKey} from './guards.js'
import {splitTemplate} from './split.js'

export interface Block {
  /** The text to which the tree's positions refer. */
  readonly source: string
  readonly tree: Expression
}

export type Part = string | Block

/** Splits a template into text and parsed blocks. Throws an `ExpressionError` for what does not parse or is barred. */
export function parseTemplate(template: string): Part[] {
  return splitTemplate(template).map((chunk) => ('text' in chunk ? chunk.text : parseBlock(chunk.code)))
}

/** The name of a member or property, when the source spells it out. */
export function staticKey(node: MemberExpression | Property | AssignmentProperty): string | undefined {
  const key = node.type === 'Property' ? node.key : node.property
  if (key.type === 'Literal') return String(key.value)
  return key.type === 'Identifier' && !node.computed ? key.name : undefined
}

function parseBlock(code: string): Block {
  if (/\.\s*constructor/.test(code)) checkKey('constructor')
  // At the start of a statement, a brace would open a block rather than an object.
  const source = /^\s*\{/.test(code) ? `(${code}\n)` : code
  const [statement] = parseStatements(source)
  if (statement?.type !== 'ExpressionStatement') {
    throw new ExpressionError('invalid syntax', `{{${code}}} holds no expression`)
  }
  full(statement, checkNode)
  return {source, tree: statement.expression}
}

function parseStatements(source: string): AnyNode[] {
  try {
    return parse(source, {ecmaVersion: 'latest'}).body
  } catch (error) {
    throw new ExpressionError('invalid syntax', messageOf(error))
  }
}

function checkNode(node: AnyNode): void {
  if (node.type === 'MemberExpression') checkKey(staticKey(node))
  if (node.type === 'ObjectPattern') {
    for (const property of node.properties) if (property.type === 'Property') checkKey(staticKey(property))
  }
  if (node.type === 'ImportExpression' || node.type === 'WithStatement' || ('async' in node && node.async)) {
    throw new ExpressionError('An expression cannot use "import", "with" or "async"')
  }
}
