import type {IncomingHttpHeaders} from 'node:http'
import {z} from 'zod'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {EventStream} from '../event-stream.js'
import type {ApiParts} from './parts.js'

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & ParamsOf<Rest>
  : unknown

/** The key that a request came with. */
export interface KeyHolder {
  readonly name: string
  readonly isReadOnly: boolean
}

export interface ApiRequest<Params, Query, Body> {
  readonly params: Params
  readonly query: Query
  readonly body: Body
  readonly caller: KeyHolder
  /** Aborts when the client hangs up. */
  readonly signal: AbortSignal
  readonly headers: IncomingHttpHeaders
  /** Answers with server-sent events, instead of with what the handler returns. */
  openEvents(): EventStream
}

/** The JSON of a `Result` that may be too long to hold at once. */
export class Streamed<Result> {
  declare readonly result: Result

  constructor(readonly pieces: AsyncIterable<string>) {}
}

/** One operation. Its schemas both validate its requests and describe it in the OpenAPI document. */
export interface Route<Path extends string = string, Query = unknown, Body = unknown, Result = unknown> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  readonly path: Path
  readonly summary: string
  /**
   * Unless this says otherwise, a GET is a `read` and any other method a `change`. A read-only key may only `read`, and
   * each `change` is logged. A `secret` changes nothing, but gives what a read-only key must not get.
   */
  readonly access?: 'read' | 'change' | 'secret'
  /** Strict, as a filter that was ignored would select too much. Without it, any parameter is refused. */
  readonly query?: z.ZodType<Query>
  readonly body?: z.ZodType<Body>
  /** What it answers with. The compiler holds the handler to it. */
  readonly result?: z.ZodType<Result>
  readonly status?: 200 | 201 | 204
  /** Instead of the instance's limit. */
  readonly maxBodyBytes?: number
  handle(request: ApiRequest<ParamsOf<Path>, Query, Body>, parts: ApiParts): Promise<NoInfer<Result | Streamed<Result>>>
}

export function route<const Path extends string, Query, Body, Result>(
  definition: Route<Path, Query, Body, Result>,
): Route {
  return definition as unknown as Route
}

/** A route's path as Fastify writes it. */
export function urlOf({path}: Route): string {
  return path.replace(/\{(\w+)}/g, ':$1')
}

/** Passed on as it is: copying it key by key would lose a key called `__proto__`. */
export const jsonObject = z.custom<JsonObject>(isJsonObject, 'must be an object').meta({type: 'object'})

/** An object is one item, and an array is several. */
export const inputItems = z
  .union([jsonObject.transform((json) => [json]), z.array(jsonObject)], 'must be an object or a list of objects')
  .optional()

export const flagQuery = z.stringbool().optional()

/** n8n's clients send it. An instance is one project, so it narrows nothing. */
export const projectId = z.string().optional().describe('Has no effect.')

export const isoDate = (time: number): string => new Date(time).toISOString()

export const dates = {createdAt: z.string(), updatedAt: z.string()}

export function datesOf({createdAt, updatedAt}: {createdAt: number; updatedAt: number}): {
  createdAt: string
  updatedAt: string
} {
  return {createdAt: isoDate(createdAt), updatedAt: isoDate(updatedAt)}
}
