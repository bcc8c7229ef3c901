import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject, type Json, type JsonObject, parseJson} from '../../support/json.js'
import {CONVERT, repairJson} from '../shared/convert.js'

/**
 * JSON text with expressions in it. Unlike other text, it takes objects in as JSON, so each expression is evaluated
 * alone: `values` holds their results, and `texts` what stands before, between and after them.
 */
export const jsonTemplate = z.object({texts: z.array(z.string()), values: z.array(z.unknown())})
export type JsonTemplate = z.output<typeof jsonTemplate>

const BLOCK = /\{\{[\s\S]*?\}\}/g

export function splitJsonTemplate(parameter: Json): JsonObject {
  if (!isExpression(parameter)) return {texts: [CONVERT.string(parameter)], values: []}
  const text = parameter.slice(1)
  return {texts: text.split(BLOCK), values: (text.match(BLOCK) ?? []).map((block) => `=${block}`)}
}

/** The object that the text spells, or null when it spells that. `label` names the parameter in an error. */
export function readJsonObject({texts, values}: JsonTemplate, label: string, itemIndex: number): JsonObject | null {
  const text = texts
    .map((part, index) => (index < values.length ? part + CONVERT.string(values[index]) : part))
    .join('')
  const parsed = parseJson(text) ?? repairJson(text)
  if (parsed === null || isJsonObject(parsed)) return parsed
  throw notAnObject(label, itemIndex, parsed !== undefined)
}

export function notAnObject(label: string, itemIndex: number, isJson: boolean): NodeOperationError {
  const fault = isJson ? 'does not contain a valid JSON object' : 'contains invalid JSON'
  return new NodeOperationError(`The '${label}' in item ${itemIndex} ${fault}`, {itemIndex, parameter: label})
}

export function jsonTemplateIssues(parameter: Json | undefined): string[] {
  const isFit = parameter === undefined || isExpression(parameter) || CONVERT.object(parameter) !== undefined
  return isFit ? [] : ["the parameter 'jsonOutput' is not a JSON object"]
}
