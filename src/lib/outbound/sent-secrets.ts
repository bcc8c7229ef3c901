import {unescape as percentDecode} from 'node:querystring'
import {type Json, parseJson} from '../support/json.js'
import {maskerOf} from '../support/masking.js'
import {isSecret, secretParts} from '../support/secret-signs.js'
import type {Transcript} from '../workflow/evidence.js'

/** A shorter secret would be found in ordinary words. */
const MIN_LENGTH = 6
const MAX_DEPTH = 12
/** A header or field of such a name is a secret if it also looks like one. */
const KEY_NAME = /(?<!idempotency[-_]?)key$/i

/**
 * The values that a request sent under the names of secrets, longest first. No credential may hold them, and a service
 * may quote them in its refusal. Workflows read errors, so unlike in evidence, nothing is masked for its looks alone.
 */
export function secretsSentIn({url, headers, body}: Transcript['request']): string[] {
  const {password, searchParams} = new URL(url)
  const fields = typeof body === 'string' ? (parseJson(body) ?? fieldsOf(new URLSearchParams(body))) : body
  const secrets = [percentDecode(password), ...secretsUnder('', [headers, fieldsOf(searchParams), fields ?? null], 0)]
  return [...new Set(secrets)].filter(({length}) => length >= MIN_LENGTH).sort((a, b) => b.length - a.length)
}

export function withoutSentSecrets(text: string, request: Transcript['request']): string {
  return secretsSentIn(request).reduce((masked, secret) => maskerOf(secret)(masked), text)
}

function fieldsOf(query: URLSearchParams): Json {
  return [...query].map(([name, value]) => ({name, value}))
}

function secretsUnder(name: string, value: Json | undefined, depth: number): string[] {
  if (typeof value === 'string') return isSecret(name, KEY_NAME.test(name) ? value : '') ? secretParts(value) : []
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return []
  if (Array.isArray(value)) return value.flatMap((each) => secretsUnder(name, each, depth + 1))
  return Object.entries(value).flatMap(([key, each]) =>
    secretsUnder(key === 'value' && typeof value.name === 'string' ? value.name : key, each, depth + 1),
  )
}
