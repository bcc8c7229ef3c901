import type {Variables} from '../../config/environment.js'
import {asLiteral} from '../../expressions/literal.js'
import type {CredentialTypeRecord} from '../../http/api/credential-setup.js'
import type {CredentialField} from '../../nodes/packages.js'
import {type Json, type JsonObject, parseJson} from '../../support/json.js'
import {suggestion} from '../../support/suggestion.js'
import {wrongUsage} from '../bases/base-command.js'
import {some} from '../terminal/wording.js'

// The values of a credential's fields, from text. No message quotes one, as any may be a secret.

export interface GivenText {
  readonly field: string
  readonly text: string
  readonly isOnCommandLine: boolean
}

const BOOLEANS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
])

const isTemplate = (text: string): boolean => /^=.*\{\{.*}}/s.test(text)

/** What `--field` and `--from-env` give. */
export function readFlags(fields: readonly string[], fromEnv: readonly string[], env: Variables): GivenText[] {
  return [
    ...fields.map((pair) => {
      const [field, text] = split(pair, '--field takes FIELD=VALUE.')
      return {field, text, isOnCommandLine: true}
    }),
    ...fromEnv.map((pair) => {
      const [field, variable] = split(pair, '--from-env takes FIELD=VARIABLE.')
      const text = Object.hasOwn(env, variable) && env[variable]
      if (text) return {field, text, isOnCommandLine: false}
      // With a $ before the name, the shell has put the secret itself here.
      throw wrongUsage(
        /^[A-Z][A-Z_]*\d{0,2}[A-Z_]*$/.test(variable)
          ? `The environment variable ${variable}, for the field ${field}, is empty or not exported.`
          : `--from-env names no environment variable with a value for the field ${field}. Give the variable's name, with no $.`,
      )
    }),
  ]
}

function split(pair: string, usage: string): [string, string] {
  const at = pair.indexOf('=')
  if (at < 1) throw wrongUsage(usage)
  return [pair.slice(0, at), pair.slice(at + 1)]
}

export async function valuesOf(given: readonly GivenText[], type: CredentialTypeRecord): Promise<JsonObject> {
  const values: JsonObject = {}
  for (const {field: name, text, isOnCommandLine} of given) {
    const named = type.fields.filter((field) => field.name === name)
    const [field] = named
    if (!field) throw await noSuchField(name, type)
    if (Object.hasOwn(values, name)) throw wrongUsage(`The field ${name} is given twice.`)
    if (isOnCommandLine && text && !isTemplate(text) && named.some(({isSecret}) => isSecret))
      throw wrongUsage(
        `The field ${name} is a secret, which others could see on a command line. Use --from-env ${name}=VARIABLE.`,
      )
    const choices = field.choices && named.flatMap((each) => each.choices ?? [])
    const value = parseValue(text, {...field, choices})
    if (value === undefined) throw wrongUsage(`The field ${name} must be ${expectation({...field, choices})}.`)
    values[name] = value
  }
  return values
}

async function noSuchField(name: string, type: CredentialTypeRecord): Promise<Error> {
  const names = [...new Set(type.fields.map((field) => field.name))]
  const usual = [...new Set(type.fields.flatMap((field) => (field.isHidden ? [] : field.name)))]
  const hint = (await suggestion(name, names)) || ` Its fields are ${some(usual, 12)}.`
  return wrongUsage(`The type ${type.name} has no field "${name}".${hint}`)
}

/** Gives nothing for text that the field cannot hold. A secret that merely begins with `=` is kept from being evaluated. */
export function parseValue(text: string, {kind, choices}: CredentialField): Json | undefined {
  if (isTemplate(text)) return text
  if (choices?.length) return choices.find((choice) => `${choice}` === text.trim())
  if (kind === 'boolean') return BOOLEANS.get(text.trim().toLowerCase())
  if (kind === 'number') return /^\s*-?\d+(\.\d+)?\s*$/.test(text) ? Number(text) : undefined
  if (kind === 'json') return parseJson(text)
  return text.startsWith('=') ? asLiteral(text) : text
}

export function expectation({kind, choices}: CredentialField): string {
  if (choices?.length) return `one of ${some(choices.map(String), 12)}`
  return {boolean: 'true or false', number: 'a number', json: 'JSON', text: 'text'}[kind]
}
