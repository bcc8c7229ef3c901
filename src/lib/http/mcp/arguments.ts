import type {JsonSchemaType, JsonSchemaValidator} from '@modelcontextprotocol/sdk/validation'
import {AjvJsonSchemaValidator} from '@modelcontextprotocol/sdk/validation/ajv'
import type {OfferedTool} from '../../engine/tool.js'
import {withTimeLimit} from '../../sandbox/time-limit.js'
import {messageOf} from '../../support/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'

/** An author's `pattern` may never end on some text, and this runs in a main. */
const MAX_CHECK_MS = 1000

const validators = new WeakMap<OfferedTool, JsonSchemaValidator<unknown>>()

/** A call's arguments with the schema's defaults, or what a model must be told to correct them. */
export function checkedArguments(tool: OfferedTool, given: JsonObject): {input: JsonObject} | {fault: string} {
  const validate = validators.get(tool) ?? compile(tool.inputSchema)
  validators.set(tool, validate)
  const properties = isJsonObject(tool.inputSchema.properties) ? tool.inputSchema.properties : {}
  const isClosed = tool.inputSchema.additionalProperties === false && !tool.inputSchema.patternProperties
  const unknown = isClosed ? Object.keys(given).find((name) => !Object.hasOwn(properties, name)) : undefined
  const fault = unknown === undefined ? validate(given).errorMessage : `there is no argument "${unknown}"`
  if (fault) return {fault: `Invalid arguments for tool ${tool.name}: ${fault}`}
  const defaults = Object.entries(properties).flatMap(([name, property]) =>
    isJsonObject(property) && property.default !== undefined ? [[name, property.default]] : [],
  )
  return {input: {...Object.fromEntries(defaults), ...given}}
}

/** A validator keeps every schema that it has compiled, by its `$id` too, so each tool gets its own. */
function compile(schema: JsonObject): JsonSchemaValidator<unknown> {
  const validate = new AjvJsonSchemaValidator().getValidator(schema as JsonSchemaType)
  const hasPatterns = JSON.stringify(schema).includes('"pattern')
  if (!hasPatterns) return validate
  return (input) => {
    try {
      return withTimeLimit(MAX_CHECK_MS, () => validate(input))
    } catch (error) {
      return {valid: false, data: undefined, errorMessage: `they could not be checked: ${messageOf(error)}`}
    }
  }
}
