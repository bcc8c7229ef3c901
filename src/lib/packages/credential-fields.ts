import type {CredentialField} from '../nodes/packages.js'
import type {JsonObject} from '../support/json.js'
import {withDefaults} from './defaults.js'
import {choicesOf, type Property} from './description.js'

const KINDS: Readonly<Record<string, CredentialField['kind']>> = {
  number: 'number',
  boolean: 'boolean',
  multiOptions: 'json',
  collection: 'json',
  fixedCollection: 'json',
}

/** The fields of a package's credential type, from its description. */
export function credentialFields(properties: readonly Property[]): CredentialField[] {
  return properties
    .filter(({type}) => type !== 'notice')
    .map((property) => ({
      name: property.name,
      label: property.displayName || property.name,
      kind: KINDS[property.type === 'hidden' ? typeof property.default : property.type] ?? 'text',
      isSecret: property.typeOptions?.password === true,
      isHidden: property.type === 'hidden',
      isRequired: property.required === true,
      default: property.default,
      choices: property.type === 'options' ? choicesOf(property).map(({value}) => value) : undefined,
      displayOptions: property.displayOptions,
    }))
}

/** What the type does not declare, such as its tokens, stays as it is. */
export function fieldsWithDefaults(properties: readonly Property[], given: JsonObject): JsonObject {
  const undeclared = Object.entries(given).filter(([key]) => !properties.some(({name}) => name === key))
  return {...Object.fromEntries(undeclared), ...withDefaults(properties, given, {version: 1})}
}
