import swagger from '@fastify/swagger'
import Fastify, {type FastifySchema} from 'fastify'
import {jsonSchemaTransform, serializerCompiler, validatorCompiler} from 'fastify-type-provider-zod'
import {z} from 'zod'
import {VERSION} from '../../support/version.js'
import {type Route, urlOf} from './route.js'

type Paths = Record<string, Record<string, {requestBody?: {required?: boolean}}>>

const REFUSAL = z.object({message: z.string(), code: z.string().optional()})

function responseOf(description: string, schema?: z.ZodType): object {
  // The type `null` is how the plugin is told to describe no content.
  return schema ? {description, content: {'application/json': {schema}}} : z.null().describe(description)
}

function schemaOf({path, summary, query, body, result, status = 200}: Route): FastifySchema {
  return {
    summary,
    tags: path.split('/').slice(1, 2),
    ...(query && {querystring: query}),
    ...(body && {body}),
    response: {[status]: responseOf('Done.', result), default: responseOf('Refused.', REFUSAL)},
  }
}

/**
 * Describes the API from the very schemas that validate it. The plugin sees only routes that are added after it, so it
 * gets a Fastify of its own, and the one that serves need not load it.
 */
export async function openApiDocument(routes: readonly Route[], prefix: string): Promise<object> {
  const app = Fastify().setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler)
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {title: 'baton', version: VERSION},
      servers: [{url: prefix}],
      security: [{apiKey: []}],
      components: {securitySchemes: {apiKey: {type: 'apiKey', in: 'header', name: 'X-N8N-API-KEY'}}},
    },
    transform: jsonSchemaTransform,
    convertConstToEnum: false,
    stripBasePath: false,
  })
  for (const route of routes)
    app.route({method: route.method, url: urlOf(route), schema: schemaOf(route), handler() {}})
  await app.ready()
  const document = app.swagger()
  await app.close()
  allowMissingBodies(document.paths as Paths)
  return document
}

/** The plugin marks every body as required, but this API reads a missing one as `{}`. */
function allowMissingBodies(paths: Paths): void {
  for (const {requestBody} of Object.values(paths).flatMap((methods) => Object.values(methods)))
    delete requestBody?.required
}
