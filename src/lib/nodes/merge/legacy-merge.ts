import {z} from 'zod'
import {pairWithAll} from '../../engine/lineage.js'
import {type Json, setOwn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {getField} from '../shared/fields.js'
import {missing, text} from '../shared/parameters.js'
import {combine} from './combine.js'

type Items = readonly Item[]

const BY_KEY = ['keepKeyMatches', 'mergeByKey', 'removeKeyMatches'] as const
const SHALLOW = {mergeMode: 'shallowMerge', overrideEmpty: false} as const

const parameters = z.object({
  mode: z.enum(['append', 'mergeByIndex', 'multiplex', 'passThrough', 'wait', ...BY_KEY]).default('append'),
  join: z.enum(['inner', 'left', 'outer']).default('left'),
  propertyName1: text(),
  propertyName2: text(),
  output: z.enum(['input1', 'input2']).default('input1'),
  overwrite: z.enum(['always', 'blank', 'undefined']).default('always'),
})

type Parameters = z.output<typeof parameters>

/** Version 1, whose modes and ways of matching the later versions did not keep. */
export const legacyMerge = defineNode({
  type: 'n8n-nodes-base.merge',
  versions: [1],
  readsParametersOnce: true,
  parameters,
  ports: () => ({inputs: 2}),
  issues: (node) =>
    BY_KEY.some((mode) => mode === node.parameters.mode) ? missing(node, 'propertyName1', 'propertyName2') : [],
  run: (context) => ({outputs: [mergeTwo(context.items, context.inputs[1] ?? [], context.parameters.forItem(0))]}),
})

function mergeTwo(first: Items, second: Items, current: Parameters): Items {
  switch (current.mode) {
    case 'append':
      return [...first, ...second]
    case 'passThrough':
      return current.output === 'input1' ? first : second
    case 'wait':
      return [{json: {}, pairedItem: pairWithAll([first])}]
    case 'multiplex':
      return first.flatMap((left) => second.map((right) => ({...combine([left, right], SHALLOW), binary: undefined})))
    case 'mergeByIndex':
      return byIndex(first, second, current.join)
    default:
      return byKey(first, second, current)
  }
}

function byIndex(first: Items, second: Items, join: Parameters['join']): Items {
  const lengths = {
    inner: Math.min(first.length, second.length),
    left: first.length,
    outer: Math.max(first.length, second.length),
  }
  return Array.from({length: lengths[join]}, (_, index) => {
    const row = [first[index], second[index]].filter((item) => item !== undefined)
    return combine(row, SHALLOW)
  })
}

function byKey(first: Items, second: Items, {mode, propertyName1, propertyName2, overwrite}: Parameters): Items {
  const partners = new Map(second.map((item) => [keyOf(getField(item.json, propertyName2)), item]))
  partners.delete(undefined)
  return first.flatMap((item) => {
    const value = getField(item.json, propertyName1)
    const partner = partners.get(keyOf(value))
    if (mode !== 'mergeByKey') return Boolean(partner) === (mode === 'keepKeyMatches') ? item : []
    if (value !== null && keyOf(value) === undefined) return []
    return partner ? enrich(item, partner, propertyName2, overwrite) : item
  })
}

/** Only text and numbers are keys, and 1 is the same key as "1". */
function keyOf(value: Json | undefined): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined
}

function enrich(item: Item, partner: Item, keyField: string, overwrite: Parameters['overwrite']): Item {
  const json = {...item.json}
  for (const [name, value] of Object.entries(partner.json)) {
    const isBlank = (getField(json, name, false) ?? '') === ''
    const mayWrite = overwrite === 'always' || (overwrite === 'blank' ? isBlank : !Object.hasOwn(json, name))
    if (mayWrite && name !== keyField) setOwn(json, name, value)
  }
  return {...item, json}
}
