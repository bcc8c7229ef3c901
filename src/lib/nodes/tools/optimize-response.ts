import get from 'lodash-es/get.js'
import unset from 'lodash-es/unset.js'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {setField} from '../shared/fields.js'
import {flag, names, text} from '../shared/parameters.js'

export const optimizing = z.object({
  responseType: z.enum(['json', 'html']).default('json'),
  dataField: text(),
  fieldsToInclude: z.enum(['all', 'selected', 'except']).default('all'),
  fields: names(),
  cssSelector: text('body'),
  onlyContent: flag(false),
  elementsToOmit: names(),
  truncateResponse: flag(false),
  maxLength: z.coerce.number().default(1000),
})

type Options = z.output<typeof optimizing>

/** Cuts the items of a response down to what a model needs. */
export async function optimized(response: readonly JsonObject[], options: Options): Promise<JsonObject[]> {
  if (options.responseType === 'html') return [{data: await fromHtml(response[0]?.data, options)}]
  return response
    .flatMap((json) => dataOf(json, options.dataField))
    .map((entry) => (isJsonObject(entry) ? withChosenFields(entry, options) : {data: entry}))
}

function dataOf(json: JsonObject, field: string): Json {
  const data = field ? get(json, field) : json
  if (data !== undefined) return data
  throw new NodeOperationError(`The response has no field "${field}"`, {parameter: 'dataField'})
}

function withChosenFields(json: JsonObject, {fieldsToInclude, fields}: Options): JsonObject {
  if (fieldsToInclude === 'all') return json
  const result = fieldsToInclude === 'except' ? structuredClone(json) : {}
  for (const field of fields) {
    if (fieldsToInclude === 'except') unset(result, field)
    else setField(result, field, get(json, field))
  }
  return result
}

/** The content of each element that matches, as a JSON list. */
async function fromHtml(page: Json | undefined, options: Options): Promise<string> {
  if (typeof page !== 'string') throw new NodeOperationError('The response is not HTML', {parameter: 'responseType'})
  const [{load}, {convert}] = await Promise.all([import('cheerio'), import('html-to-text')])
  const $ = load(page)
  const selectors = options.elementsToOmit.map((selector) => ({selector, format: 'skip'}))
  const contents = $(options.cssSelector || 'body')
    .toArray()
    .map((element) => $(element).html() ?? '')
    .map((markup) => (options.onlyContent ? convert(markup, {selectors}) : markup).trim().replace(/\s+/g, ' '))
  const whole = JSON.stringify(contents, undefined, 2)
  return options.truncateResponse ? whole.slice(0, options.maxLength) : whole
}
