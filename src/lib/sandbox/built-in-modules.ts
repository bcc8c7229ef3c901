import type {AnyNode, Program as Tree} from 'acorn'
import {full} from 'acorn-walk'
import {staticKey} from '../expressions/parse.js'

const COMPUTING_MODULES =
  /^(node:)?(assert|buffer|crypto|events|os|path|punycode|querystring|stream|string_decoder|timers|url|util|zlib)(\/|$)/

/** Whether a built-in module only computes. Any other may reach the outside world. */
export function onlyComputes(name: string): boolean {
  return COMPUTING_MODULES.test(name)
}

/** The module that a call of `require` names outright, if this is such a call. */
export function requiredBy(node: AnyNode): string | undefined {
  if (node.type !== 'CallExpression' || node.callee.type !== 'Identifier' || node.callee.name !== 'require') return
  const [first] = node.arguments
  return first?.type === 'Literal' && typeof first.value === 'string' ? first.value : undefined
}

/** Whether code uses `require` in any way but to call it with the name of a module that only computes. */
export function mayRequireMore(tree: Tree): boolean {
  let unexplained = 0
  full(tree, (node) => {
    if (mayBeRequire(node)) unexplained++
    else if (onlyComputes(requiredBy(node) ?? '')) unexplained--
  })
  return unexplained > 0
}

function mayBeRequire(node: AnyNode): boolean {
  if (node.type === 'Identifier') return node.name === 'require'
  if (node.type === 'ObjectPattern') {
    return node.properties.some((one) => one.type === 'Property' && staticKey(one) === 'require')
  }
  if (node.type !== 'MemberExpression') return false
  const {object} = node
  const isOfGlobal =
    object.type === 'ThisExpression' || (object.type === 'Identifier' && /^global(This)?$/.test(object.name))
  const key = staticKey(node)
  return key === 'require' || (key === undefined && isOfGlobal)
}
