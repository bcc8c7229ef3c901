import type {CredentialTypeRecord} from '../../http/api/credential-setup.js'
import type {CredentialField} from '../../nodes/packages.js'
import type {Displayable} from '../../packages/description.js'
import {isDisplayed} from '../../packages/display.js'
import type {Json, JsonObject} from '../../support/json.js'
import {ask} from '../terminal/prompts.js'
import {plain} from '../terminal/style.js'
import {expectation, parseValue} from './values.js'

/** Asks for each field that applies and was not given. One that is left empty keeps its stored value, or its default. */
export async function askForFields(type: CredentialTypeRecord, given: JsonObject, isNew: boolean): Promise<JsonObject> {
  const values = {...given}
  const lookup = (name: string): Json | undefined =>
    values[name] ?? type.fields.find((field) => field.name === name)?.default
  for (const field of type.fields) {
    if (field.isHidden || Object.hasOwn(values, field.name)) continue
    if (!isDisplayed(field as Displayable, lookup, {version: 1})) continue
    const value = await askFor(field, isNew)
    if (value !== undefined) values[field.name] = value
  }
  return values
}

async function askFor(field: CredentialField, isNew: boolean): Promise<Json | undefined> {
  const preset = field.isSecret || typeof field.default === 'object' ? '' : `${field.default ?? ''}`
  const otherwise = isNew ? preset && `default: ${plain(preset, 50)}` : 'unchanged'
  const choices = field.kind === 'boolean' ? [true, false] : field.choices
  if (choices?.length) {
    const offered = choices.map((value) => ({name: plain(value), value}))
    const first = {name: `(${otherwise || 'default'})`, value: null}
    return (await ask<Json>({type: 'select', message: plain(field.label), choices: [first, ...offered]})) ?? undefined
  }
  const text = await ask<string>({
    type: field.isSecret ? 'password' : 'input',
    message: plain(field.label) + (otherwise && ` (${otherwise})`),
    mask: true,
    validate(text: string): string | true {
      if (!text) return field.isRequired && !otherwise ? 'This field is required.' : true
      return parseValue(text, field) === undefined ? `It must be ${plain(expectation(field))}.` : true
    },
  })
  return text ? parseValue(text, field) : undefined
}
