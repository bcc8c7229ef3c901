import escapeRegExp from 'lodash-es/escapeRegExp.js'
import type {Credentials} from '../../engine/host.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {NodeRun} from '../../workflow/items.js'

const SECRET_NAME = /pass|secret|token|key|value|json|header|cookie|auth|signature|connectionstring/i
const PLAIN_NAME = /(url|type|method|name)$|^(authentication|scope)$/i
/** A shorter secret would be found in ordinary words. */
const MIN_LENGTH = 4
const MASK = '[redacted]'

/**
 * The credentials of one execution. It remembers the secrets that it has handed out, because a service or a library
 * may quote them in an error.
 */
export class WatchedCredentials implements Credentials {
  private readonly secrets = new Set<string>()

  constructor(private readonly stored: Credentials) {}

  async get(...request: Parameters<Credentials['get']>): Promise<JsonObject> {
    return this.remember(await this.stored.get(...request))
  }

  async update(...request: Parameters<Credentials['update']>): Promise<JsonObject> {
    const [node, type, change, use] = request
    return this.remember(await this.stored.update(node, type, (fields) => change(this.remember(fields)), use))
  }

  /** Masks them in a run's error and in its error items. It changes those in place, as the run object shares them. */
  redact({error, data}: NodeRun): void {
    const items = (data?.main ?? []).flatMap((output) => output?.filter((item) => item.error || item.json.error) ?? [])
    if (this.secrets.size === 0 || (!error && items.length === 0)) return
    const longestFirst = [...this.secrets].sort((a, b) => b.length - a.length)
    const pattern = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g')
    const mask = (holder: unknown, keys: readonly string[]): void => {
      if (typeof holder !== 'object' || holder === null) return
      const fields = holder as Record<string, unknown>
      for (const key of keys) {
        const value = fields[key]
        if (typeof value === 'string') fields[key] = value.replace(pattern, MASK)
        else mask(value, Object.keys(value ?? {}))
      }
    }
    const texts = ['message', 'description', 'stack']
    mask(error, texts)
    for (const item of items) {
      mask(item.error, texts)
      mask(item.json, ['error', ...texts])
    }
  }

  private remember(fields: JsonObject): JsonObject {
    const login = fields.password ? [`${fields.user ?? fields.username}:${fields.password}`] : []
    const client = fields.clientSecret ? [`${fields.clientId}:${fields.clientSecret}`] : []
    for (const secret of [...secretsIn(fields, false), ...login, ...client]) {
      if (secret.length >= MIN_LENGTH) for (const form of spellingsOf(secret)) this.secrets.add(form)
    }
    return fields
  }
}

function secretsIn(value: Json | undefined, isSecret: boolean): string[] {
  if (typeof value === 'string') return isSecret ? [value, value.trim(), ...partsOf(value.trim())] : []
  if (Array.isArray(value)) return value.flatMap((each) => secretsIn(each, isSecret))
  if (!isJsonObject(value)) return []
  return Object.entries(value).flatMap(([name, inner]) =>
    PLAIN_NAME.test(name) ? [] : secretsIn(inner, isSecret || SECRET_NAME.test(name)),
  )
}

/** The token in `Bearer token`, or the values in a field that holds JSON. */
function partsOf(secret: string): string[] {
  try {
    return secret.startsWith('{') ? secretsIn(JSON.parse(secret), true) : (/^\w+ (\S+)$/.exec(secret)?.slice(1) ?? [])
  } catch {
    return []
  }
}

/** As it is, and as it travels in a query, a form, JSON and a Basic header. */
function spellingsOf(secret: string): string[] {
  const inForm = new URLSearchParams({s: secret}).toString().slice(2)
  const inQuery = inForm.replaceAll('+', '%20').replaceAll('*', '%2A').replaceAll('%7E', '~')
  return [secret, inForm, inQuery, JSON.stringify(secret).slice(1, -1), Buffer.from(secret).toString('base64')]
}
