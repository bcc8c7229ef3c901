import escapeRegExp from 'lodash-es/escapeRegExp.js'
import {isJsonObject, type Json} from '../../support/json.js'
import {isPlainVariable, isSecret, SCHEME, SECRET_FORMS, secretParts, secretsIn} from '../../support/secret-signs.js'
import {withTestResumeUrl} from './likeness.js'

/** A shorter secret would be found in ordinary words, so it is replaced only under its own name. */
const MIN_LENGTH = 6
export const PLACEHOLDER = 'redacted-'
/** A mere word, or a piece of code, that were replaced everywhere would change what the workflow does. */
const UNLIKE_A_WORD = /^(?=.*\d)(?=.*[a-z])[^\s${}()[\]]{8,}$/i

/**
 * Replaces secrets with placeholders, each with its own and everywhere alike. So a workflow that hands one on, or
 * compares two, does the same with their placeholders.
 */
export class Redactor {
  private readonly replacements = new Map<string, string>()
  private pattern: RegExp | undefined
  private placeholders = 0

  constructor(private readonly executionId: string) {}

  get count(): number {
    return this.placeholders
  }

  /** Gives what stands for the secret. */
  add(secret: string, replacement?: string): string {
    const known = this.replacements.get(secret)
    if (known !== undefined || !secret || secret.startsWith(PLACEHOLDER)) return known ?? secret
    const standIn = replacement ?? `${PLACEHOLDER}${++this.placeholders}`
    this.replacements.set(secret, standIn)
    if (secret.length >= MIN_LENGTH) {
      const spellings = [
        encodeURIComponent(Buffer.from(secret).toString()),
        JSON.stringify(secret).slice(1, -1),
        Buffer.from(secret).toString('base64'),
      ]
      for (const spelling of spellings) this.replacements.set(spelling, standIn)
    }
    this.pattern = undefined
    return standIn
  }

  addVariable(name: string, value: string): string {
    return isPlainVariable(name, value) ? value : this.add(value)
  }

  /** Notes the secrets in it. Do so for everything before redacting anything. */
  search(value: unknown): void {
    eachText(value as Json, '', (text, name) => {
      const safe = withTestResumeUrl(text, this.executionId)
      if (isSecret(name, text)) for (const part of secretParts(text)) this.add(part)
      for (const form of SECRET_FORMS) for (const [, secret = ''] of safe.matchAll(form)) this.add(secret)
      return text
    })
  }

  /** As `search`, but an address or a form that an author has typed may itself be the key to a service. */
  searchWritten(value: unknown): void {
    this.search(value)
    eachText(value as Json, '', (text) => {
      for (const secret of secretsIn(text)) if (UNLIKE_A_WORD.test(secret)) this.add(secret)
      return text
    })
  }

  redact<T>(value: T): T {
    this.pattern ??= anyOf([...this.replacements.keys()].filter(({length}) => length >= MIN_LENGTH))
    const {pattern} = this
    return eachText(value as Json, '', (text, name) => {
      const safe = withTestResumeUrl(text, this.executionId).replace(
        pattern,
        (found) => `${this.replacements.get(found)}`,
      )
      if (!isSecret(name, text) || safe.includes(PLACEHOLDER)) return safe
      return this.replacements.get(text.replace(SCHEME, '')) ?? safe
    }) as T
  }
}

/** The longest first, as one secret may hold another. */
function anyOf(texts: string[]): RegExp {
  const choices = texts.sort((a, b) => b.length - a.length).map(escapeRegExp)
  return new RegExp(choices.join('|') || '(?!)', 'g')
}

/**
 * A copy with each text changed. A text goes by its key or, in a pair such as `{name, value}`, by the pair's name.
 * Inside a secret, such as a cookie under `cookies`, whatever is no mere word goes by that secret's name.
 */
function eachText(
  value: Json | undefined,
  name: string,
  change: (text: string, name: string) => string,
): Json | undefined {
  if (typeof value === 'string') return change(value, name)
  if (Array.isArray(value)) return value.map((each) => eachText(each, name, change) as Json)
  if (!isJsonObject(value)) return value
  const nameOf = (key: string): string => {
    const inner = value[key]
    if (isSecret(name, '') && typeof inner === 'string' && UNLIKE_A_WORD.test(inner)) return name
    return key === 'value' && typeof value.name === 'string' ? value.name : key
  }
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, eachText(each, nameOf(key), change)]))
}
