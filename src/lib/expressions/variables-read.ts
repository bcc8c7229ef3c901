import {type AnyNode, parse} from 'acorn'
import {ancestor} from 'acorn-walk'
import {type JsonObject, stringsIn} from '../support/json.js'
import {splitTemplate} from './split.js'
import {expressionsIn} from './template.js'

const PYTHON_READ = /^[^#\n]*?\b_vars\[["'](\w+)["']]/gm

/** The variables that a node reads by name and has no fallback for, as far as its source tells. */
export function variablesRead(parameters: JsonObject): string[] {
  const {language, jsCode, functionCode, pythonCode} = parameters
  const isPython = `${language}`.startsWith('python')
  const blocks = expressionsIn(parameters).flatMap((text) =>
    splitTemplate(text.slice(1)).flatMap((chunk) => ('code' in chunk ? `(${chunk.code}\n)` : [])),
  )
  const names = [...blocks, ...stringsIn(isPython ? null : [jsCode ?? null, functionCode ?? null])].flatMap(readIn)
  if (isPython) names.push(...[...`${pythonCode}`.matchAll(PYTHON_READ)].map(([, name]) => name as string))
  return [...new Set(names)]
}

function readIn(source: string): string[] {
  if (!source.includes('$vars')) return []
  const [read, tested] = [new Set<string>(), new Set<string>()]
  try {
    const options = {ecmaVersion: 'latest', allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true} as const
    ancestor(parse(source, options), {
      MemberExpression(node, _state, ancestors) {
        const {object, property, computed} = node
        if (object.type !== 'Identifier' || object.name !== '$vars') return
        const name = property.type === 'Literal' ? property.value : !computed && 'name' in property && property.name
        const parent = ancestors.findLast((each) => each !== node && each.type !== 'ChainExpression')
        if (typeof name === 'string') (isTestedBy(parent as AnyNode, node) ? tested : read).add(name)
      },
    })
  } catch {
    // A syntax error is the run's to report.
  }
  return [...read].filter((name) => !tested.has(name))
}

/** As in `$vars.A ?? 1`, `if ($vars.A)`, `!$vars.A`, `$vars.A?.trim()` and `$vars.A === 'on'`. */
function isTestedBy(parent: AnyNode, read: AnyNode): boolean {
  switch (parent.type) {
    case 'LogicalExpression':
      return parent.left.start === read.start
    case 'IfStatement':
    case 'ConditionalExpression':
      return parent.test.start === read.start
    case 'UnaryExpression':
      return parent.operator === '!' || parent.operator === 'typeof'
    case 'MemberExpression':
      return parent.optional && parent.object === read
    case 'BinaryExpression':
      return /^[!=]==?$/.test(parent.operator) && [parent.left, parent.right].some(isConstant)
    default:
      return false
  }
}

function isConstant(node: AnyNode): boolean {
  return node.type === 'Literal' || (node.type === 'Identifier' && node.name === 'undefined')
}
