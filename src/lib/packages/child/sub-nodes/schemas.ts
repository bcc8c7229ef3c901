import type {JsonObject} from '../../../support/json.js'
import type {ToolFacts} from '../../protocol.js'
import type {Loose} from '../classes.js'
import type {NodeCall} from '../node-call.js'

interface ZodType {
  describe(text: string): ZodType
}

/** LangChain takes a tool's arguments as Zod or as JSON Schema. A tool that takes one text may have neither. */
export type Schema = ZodType | JsonObject | undefined

const isZod = (schema: Schema): schema is ZodType => typeof schema?.describe === 'function'

/** With the root's own Zod where it has n8n's library, as such roots look into a schema. */
export function schemaOf(root: NodeCall, {parameters, inputSchema}: ToolFacts): Schema {
  const {library} = root
  if (!library) return inputSchema
  const found: Parameters<typeof library.traverseNodeParameters>[1] = []
  library.traverseNodeParameters(parameters, found)
  // A key may be used again without repeating what it is.
  const fullestLast = found.toSorted((a, b) => Number(Boolean(a.description)) - Number(Boolean(b.description)))
  const byKey = new Map([...found, ...fullestLast].map((argument) => [argument.key, argument]))
  const fields = [...byKey].map(([key, argument]) => [key, library.generateZodSchema(argument)])
  return objectOf(root, Object.fromEntries(fields))
}

export function described(schema: Schema, description: string): Schema {
  return isZod(schema) ? schema.describe(description) : {...schema, description}
}

/** It is JSON Schema if any of its fields is. */
export function objectOf(root: NodeCall, fields: Record<string, Schema>): Schema {
  if (Object.values(fields).every(isZod)) {
    return libraryFor<{z: {object(shape: Loose): ZodType}}>(root, 'zod').z.object(fields)
  }
  const asJson = (schema: Schema): unknown =>
    isZod(schema)
      ? libraryFor<{toJsonSchema(schema: ZodType): JsonObject}>(root, '@langchain/core/utils/json_schema').toJsonSchema(
          schema,
        )
      : schema
  const properties = Object.fromEntries(Object.entries(fields).map(([key, schema]) => [key, asJson(schema)]))
  return {type: 'object', properties: properties as JsonObject, required: Object.keys(fields)}
}

export function libraryFor<Library>(root: NodeCall, name: string): Library {
  const library = root.loader.dependency<Library>(root.facts.type, name)
  if (!library) throw root.failure('A node can be a tool only for a package that brings @langchain/core and zod')
  return library
}
