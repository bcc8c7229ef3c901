import type {AnyNode} from 'acorn'
import {simple} from 'acorn-walk'
import {ExpressionError} from '../../expressions/errors.js'
import {type Block, parseTemplate} from '../../expressions/parse.js'
import {isExpression} from '../../expressions/template.js'
import type {Json, JsonObject} from '../../support/json.js'
import {parseLooseJson} from '../shared/convert.js'

const TYPES = new Map<string, JsonObject>([
  ['number', {type: 'number'}],
  ['boolean', {type: 'boolean'}],
  ['json', {}],
])

/** The arguments that parameters leave to a model with `$fromAI(key, description, type, default)`, as a JSON Schema. */
export function schemaFromAi(parameters: JsonObject): JsonObject & {properties: JsonObject} {
  const properties = new Map<string, JsonObject>()
  for (const [key, description, type, fallback] of blocksIn(parameters).flatMap(callsIn)) {
    if (typeof key !== 'string') continue
    const said = {
      ...(TYPES.get(`${type}`.toLowerCase()) ?? {type: 'string'}),
      ...(description ? {description} : {}),
      ...(fallback === undefined ? {} : {default: fallback}),
    }
    // A key may be used again without repeating what it is.
    if (type !== undefined || description || !properties.has(key)) properties.set(key, said)
  }
  const required = [...properties].flatMap(([key, property]) => ('default' in property ? [] : key))
  return {type: 'object', properties: Object.fromEntries(properties), required}
}

function blocksIn(value: Json | undefined): Block[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(blocksIn)
  if (!isExpression(value) || !/\$fromAI/i.test(value)) return []
  try {
    return parseTemplate(value.slice(1)).filter((part) => typeof part !== 'string')
  } catch (error) {
    // The node reports it when it runs.
    if (error instanceof ExpressionError) return []
    throw error
  }
}

function callsIn({source, tree}: Block): (Json | undefined)[][] {
  const calls: (Json | undefined)[][] = []
  simple(tree, {
    CallExpression({callee, arguments: given}) {
      if (callee.type !== 'Identifier' || callee.name.toLowerCase() !== '$fromai') return
      calls.push(given.map((argument) => constantOf(argument, source)))
    },
  })
  return calls
}

function constantOf(node: AnyNode, source: string): Json | undefined {
  if (node.type === 'Literal' && typeof node.value === 'string') return node.value
  if (node.type === 'TemplateLiteral') return node.quasis.map(({value}) => value.cooked).join('')
  return parseLooseJson(source.slice(node.start, node.end))
}
