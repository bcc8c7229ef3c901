import type {Credentials} from '../../engine/host.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {type Masker, maskerOf} from '../../support/masking.js'
import type {NodeRun, RunError} from '../../workflow/items.js'

const SECRET_NAME = /pass|secret|token|key|value|json|header|cookie|auth|signature|connectionstring/i
const PLAIN_NAME = /(url|type|method|name)$|^(authentication|scope)$/i
/** A shorter secret would be found in ordinary words. */
const MIN_LENGTH = 4
const ERROR_TEXTS = ['message', 'description', 'stack']

/** The secrets that one execution or trigger has been given. A service or a library may quote them in an error. */
export class Secrets {
  /** Made with the first, as most executions are given none. */
  private known: Set<string> | undefined
  /** Made on first use. */
  private masker: Masker | undefined

  /** Past `maxKnown`, those that were handed out longest ago are forgotten. */
  constructor(private readonly maxKnown = Number.POSITIVE_INFINITY) {}

  /** The same credentials, but every secret that they hand out is remembered. */
  watch(credentials: Credentials): Credentials {
    return {
      get: async (...request) => this.remember(await credentials.get(...request)),
      peek: (node, type) => {
        const fields = credentials.peek(node, type)
        return fields && this.remember(fields)
      },
      update: async (node, type, change, use) =>
        this.remember(await credentials.update(node, type, (fields) => change(this.remember(fields)), use)),
    }
  }

  add(secrets: readonly string[]): void {
    this.known ??= new Set()
    for (const secret of secrets) {
      this.known.delete(secret)
      this.known.add(secret)
    }
    for (const oldest of this.known) {
      if (this.known.size <= this.maxKnown) break
      this.known.delete(oldest)
    }
    this.masker = undefined
  }

  /** For a text that baton itself has put together, in which nothing is escaped. It is far quicker than `mask`. */
  maskPlain(text: string): string {
    return [...(this.known ?? [])].some((secret) => text.includes(secret)) ? this.mask(text) : text
  }

  mask(text: string): string {
    this.masker ??= this.maskerWith([])
    return this.masker(text)
  }

  /** Masks these too. The longest secret goes first, as it may hold another. */
  maskerWith(more: readonly string[]): Masker {
    const maskers = [...(this.known ?? []), ...more].sort((a, b) => b.length - a.length).map(maskerOf)
    return (text) => maskers.reduce((masked, mask) => mask(masked), text)
  }

  /** Changes the error in place, and gives it. */
  maskError<Thrown extends Error | RunError>(error: Thrown): Thrown {
    this.maskFields(error, ERROR_TEXTS)
    return error
  }

  /**
   * Masks a run's error, its error items, and a model's settings, among which some libraries list the key. It changes
   * those in place, as the run object shares them.
   */
  maskRun({error, data, inputOverride}: NodeRun): void {
    if (!this.known) return
    this.maskFields(error, ERROR_TEXTS)
    for (const item of inputOverride?.ai_languageModel?.[0] ?? []) this.maskFields(item.json, ['options'])
    for (const items of data?.main ?? data?.ai_tool ?? []) {
      for (const item of items ?? []) {
        if (!item?.error && !item?.json.error) continue
        this.maskFields(item.error, ERROR_TEXTS)
        this.maskFields(item.json, ['error', ...ERROR_TEXTS])
      }
    }
  }

  private maskFields(holder: unknown, keys: readonly string[]): void {
    if (typeof holder !== 'object' || holder === null) return
    const fields = holder as Record<string, unknown>
    for (const key of keys) {
      const value = fields[key]
      // Some errors have a message that cannot be set, and an assignment would throw.
      if (typeof value === 'string') Reflect.set(fields, key, this.mask(value))
      else this.maskFields(value, Object.keys(value ?? {}))
    }
  }

  private remember(fields: JsonObject): JsonObject {
    const secrets = secretsIn(fields, false).filter(({length}) => length >= MIN_LENGTH)
    const login = fields.password ? [`${fields.user ?? fields.username}:${fields.password}`] : []
    const client = fields.clientSecret ? [`${fields.clientId}:${fields.clientSecret}`] : []
    const encoded = [...secrets, ...login, ...client].map((secret) => Buffer.from(secret).toString('base64'))
    this.add([...secrets, ...encoded])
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
