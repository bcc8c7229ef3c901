import {readFileSync} from 'node:fs'
import {BatonError, messageOf} from '../support/errors.js'

export type Variables = Readonly<Record<string, string | undefined>>

/** For a command whose user names the variables to read. */
export const ownVariables = (): Variables => process.env

export function wrongSetting(message: string, cause?: unknown): BatonError {
  return new BatonError('usage', 'wrong-setting', message, {cause})
}

/** Typed reads of environment variables. An empty one counts as unset, and `NAME_FILE` stands in for `NAME`. */
export class Environment {
  /** The names that have been looked up. */
  readonly asked = new Set<string>()

  constructor(private readonly variables: Variables) {}

  text(name: string): string | undefined {
    this.asked.add(name)
    const file = this.variables[`${name}_FILE`]
    if (this.variables[name] || !file) return this.variables[name] || undefined
    try {
      return new TextDecoder().decode(readFileSync(file)).trimEnd() || undefined
    } catch (error) {
      throw wrongSetting(`${name}_FILE names a file that cannot be read: ${messageOf(error)}`, error)
    }
  }

  /** An empty file is a secret that failed to arrive, so no generated key may take its place. */
  key(name: string): string | undefined {
    const key = this.text(name)
    if (key === undefined && this.variables[`${name}_FILE`]) throw wrongSetting(`${name}_FILE names an empty file.`)
    return key
  }

  number(name: string, fallback: number, {min = 0, max = Number.MAX_SAFE_INTEGER, whole = true} = {}): number {
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
    return this.parsed(name, fallback, `a ${whole ? 'whole ' : ''}number ${range}`, (text) => {
      const value = Number(text)
      return value >= min && value <= max && (!whole || Number.isInteger(value)) ? value : undefined
    })
  }

  /** A positive number, or `undefined` for none, which is written as -1 or 0. */
  limit(name: string, fallback = -1): number | undefined {
    const value = this.number(name, fallback, {min: -1})
    return value > 0 ? value : undefined
  }

  flag(name: string, fallback: boolean): boolean {
    const meanings = new Map(Object.entries({true: true, 1: true, false: false, 0: false}))
    return this.parsed(name, fallback, 'true or false', (text) => meanings.get(text.toLowerCase()))
  }

  choice<const T extends string, F extends T | undefined>(name: string, choices: readonly T[], fallback: F): T | F {
    return this.parsed<T | F>(name, fallback, `one of ${choices.join(', ')}`, (text) =>
      choices.find((choice) => choice === text),
    )
  }

  commaList(name: string): string[] {
    return (this.text(name) ?? '')
      .split(',')
      .map((entry) => entry.trim())
      .filter(Boolean)
  }

  jsonList(name: string, fallback: string[]): string[] {
    return this.parsed(name, fallback, 'a JSON array of strings', (text) => {
      try {
        const list: unknown = JSON.parse(text)
        return Array.isArray(list) && list.every((entry) => typeof entry === 'string') ? list : undefined
      } catch {
        return undefined
      }
    })
  }

  /** An http or https address, without its trailing slash. */
  url(name: string): string | undefined {
    return this.parsed<string | undefined>(name, undefined, 'an http or https URL', (text) =>
      /^https?:\/\//.test(text) && URL.canParse(text) ? text.replace(/\/+$/, '') : undefined,
    )
  }

  private parsed<T>(name: string, fallback: T, expected: string, parse: (text: string) => T | undefined): T {
    const text = this.text(name)?.trim()
    if (!text) return fallback
    const value = parse(text)
    if (value === undefined) throw wrongSetting(`${name} must be ${expected}, not ${JSON.stringify(text)}.`)
    return value
  }
}
