import {z} from 'zod'
import {copyFields, type Json} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {setField} from '../shared/fields.js'
import {anything, type Defaulted, flag, listOf} from '../shared/parameters.js'

const valuesOf = (fallback: Json): Defaulted<{name: unknown; value: unknown}[]> =>
  listOf({name: anything('propertyName'), value: anything(fallback)})

/** Versions 1 and 2 group their values by type, and convert little. */
export const legacySet = defineNode({
  type: 'n8n-nodes-base.set',
  versions: [1, 2],
  parameters: z.object({
    keepOnlySet: flag(false),
    values: z.object({boolean: valuesOf(false), number: valuesOf(0), string: valuesOf('')}).prefault({}),
    options: z.object({dotNotation: flag(true)}).prefault({}),
  }),
  run(context) {
    const convertsNumbers = context.node.typeVersion >= 2
    const edited = mapItems({...context, continueOnFail: false}, ({json: input, binary, pairedItem}, index) => {
      const {keepOnlySet, values, options} = context.parameters.forItem(index)
      const json = keepOnlySet ? {} : copyFields(input)
      const put = (name: unknown, value: unknown): void =>
        setField(json, String(name), value as Json, options.dotNotation)
      for (const {name, value} of values.boolean) put(name, Boolean(value))
      for (const {name, value} of values.number) put(name, convertsNumbers ? asNumber(value) : value)
      for (const {name, value} of values.string) put(name, value)
      return binary && !keepOnlySet ? {json, binary, pairedItem} : {json, pairedItem}
    })
    return {outputs: [edited]}
  },
})

function asNumber(value: unknown): unknown {
  return typeof value === 'string' && !Number.isNaN(Number(value)) ? Number(value) : value
}
