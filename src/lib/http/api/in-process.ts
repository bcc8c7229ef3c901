import {randomUUID} from 'node:crypto'
import type {InjectOptions} from 'light-my-request'
import {createApi} from './app.js'
import type {ApiParts} from './parts.js'

/** The API with no port between it and its client. */
export interface InProcessApi {
  send(request: {
    method: NonNullable<InjectOptions['method']>
    path: string
    headers: Record<string, string>
    body?: string
  }): Promise<{status: number; body: AsyncIterable<Buffer>}>
  close(): Promise<void>
}

/** Whoever can call this holds the database already, so it needs no key and cannot be switched off. */
export async function openInProcess(parts: ApiParts): Promise<InProcessApi> {
  const apiKey = randomUUID()
  const settings = {...parts.settings, http: {...parts.settings.http, apiEnabled: true}}
  const api = await createApi({...parts, settings}, apiKey)
  return {
    async send({method, path, headers, body}) {
      const request = {method, url: path, headers: {...headers, 'x-n8n-api-key': apiKey}, body, payloadAsStream: true}
      const response = await api.inject(request)
      return {status: response.statusCode, body: response.stream()}
    },
    close: () => api.close(),
  }
}
