import {z} from 'zod'
import type {NodeContext} from '../../engine/node-type.js'
import {copyFields, type Json, type JsonObject, setOwn} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {getField, removeField, setField} from '../shared/fields.js'
import {flag, listOf, text} from '../shared/parameters.js'

const replacementShape = {
  searchRegex: text(),
  replaceRegex: text(),
  options: z.object({caseInsensitive: flag(false), depth: z.coerce.number().default(-1)}).prefault({}),
}

type Replacement = z.output<z.ZodObject<typeof replacementShape>>
type Value = Json | undefined

export const renameKeys = defineNode({
  type: 'n8n-nodes-base.renameKeys',
  versions: [1],
  parameters: z.object({
    keys: z.object({key: listOf({currentKey: text(), newKey: text()})}).prefault({}),
    additionalOptions: z
      .object({regexReplacement: z.object({replacements: listOf(replacementShape)}).prefault({})})
      .prefault({}),
  }),
  async run(context) {
    const renamer = new PatternRenamer(context)
    const items = await mapItemsAsync(context, async (item, index) => {
      const {keys, additionalOptions} = context.parameters.forItem(index)
      let json = moveFields(item.json, keys.key)
      for (const replacement of additionalOptions.regexReplacement.replacements) {
        json = await blaming('additionalOptions.regexReplacement', () => renamer.apply(json, replacement))
      }
      return {...item, json}
    })
    return {outputs: [items]}
  },
})

/** Each value is read from the item as it came, so one move does not feed the next. */
function moveFields(original: JsonObject, moves: readonly {currentKey: string; newKey: string}[]): JsonObject {
  const json = copyFields(original)
  for (const {currentKey, newKey} of moves) {
    const value = getField(original, currentKey)
    if (currentKey === '' || newKey === '' || currentKey === newKey || value === undefined) continue
    setField(json, newKey, value)
    removeField(json, currentKey)
  }
  return json
}

const REPLACE_KEYS = '={{ $keys.map((key) => key.replace(new RegExp($rule[0], $rule[1]), $rule[2])) }}'

/** An author's regular expression can take for ever, so it runs in the sandbox: once for each distinct key. */
class PatternRenamer {
  private readonly namesByRule = new Map<string, Map<string, string>>()

  constructor(private readonly context: Pick<NodeContext<unknown>, 'evaluate'>) {}

  async apply(json: JsonObject, {searchRegex, replaceRegex, options}: Replacement): Promise<JsonObject> {
    const {source, flags} = new RegExp(searchRegex, options.caseInsensitive ? 'i' : '')
    const $rule = [source, flags, replaceRegex]
    const names = this.namesByRule.get(JSON.stringify($rule)) ?? new Map<string, string>()
    this.namesByRule.set(JSON.stringify($rule), names)

    const unknown = new Set<string>()
    const rename = (key: string): string => {
      if (!names.has(key)) unknown.add(key)
      return names.get(key) ?? key
    }
    const renamed = renameDeeply(json, options.depth, rename) as JsonObject
    if (unknown.size === 0) return renamed
    const $keys = [...unknown]
    const answers = (await this.context.evaluate(REPLACE_KEYS, 0, {$keys, $rule})) as string[]
    for (const [index, key] of $keys.entries()) names.set(key, answers[index] ?? key)
    return renameDeeply(json, options.depth, rename) as JsonObject
  }
}

/** `depth` is how many more levels to enter, a list being one; a negative one never runs out. */
function renameDeeply(value: Value, depth: number, rename: (key: string) => string): Value {
  if (typeof value !== 'object' || value === null) return value
  const enter = (child: Value): Value => (depth === 0 ? child : renameDeeply(child, depth - 1, rename))
  if (Array.isArray(value)) return value.map(enter) as Json[]
  const result = Object.fromEntries(Object.entries(value).map(([key, child]) => [key, enter(child)]))
  for (const key of Object.keys(value)) {
    const name = rename(key)
    if (name === key) continue
    setOwn(result, name, result[key])
    Reflect.deleteProperty(result, key)
  }
  return result
}
