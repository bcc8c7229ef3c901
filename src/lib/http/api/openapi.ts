import {z} from 'zod'
import {VERSION} from '../../support/version.js'
import type {Route} from './route.js'

const ERROR = z.object({message: z.string(), code: z.string().optional()})

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.JSONSchema {
  const {$schema: _dialect, ...rest} = z.toJSONSchema(schema, {io, unrepresentable: 'any'})
  return rest
}

function content(schema: z.ZodType | undefined, io: 'input' | 'output'): object | undefined {
  return schema && {'application/json': {schema: jsonSchema(schema, io)}}
}

function operationOf({path, summary, query, body, result, status = 200}: Route): object {
  const inPath = [...path.matchAll(/\{(\w+)}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: {type: 'string'},
  }))
  const fields = Object.entries((query && jsonSchema(query, 'input').properties) ?? {})
  return {
    summary,
    tags: [path.split('/')[1]],
    parameters: [...inPath, ...fields.map(([name, schema]) => ({name, in: 'query', schema}))],
    requestBody: body && {content: content(body, 'input')},
    responses: {
      [status]: {description: 'Done.', content: content(result, 'output')},
      default: {description: 'Refused.', content: content(ERROR, 'output')},
    },
  }
}

/** Describes the API from the very schemas that validate it. */
export function openApiDocument(routes: readonly Route[], prefix: string): object {
  const paths: Record<string, object> = {}
  for (const route of routes)
    paths[route.path] = {...paths[route.path], [route.method.toLowerCase()]: operationOf(route)}
  return {
    openapi: '3.1.0',
    info: {title: 'baton', version: VERSION},
    servers: [{url: prefix}],
    security: [{apiKey: []}],
    components: {securitySchemes: {apiKey: {type: 'apiKey', in: 'header', name: 'X-N8N-API-KEY'}}},
    paths,
  }
}
