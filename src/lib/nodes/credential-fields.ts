import {z} from 'zod'
import type {JsonObject} from '../support/json.js'
import {fieldsBesideOwn, NATIVE_CREDENTIAL_TYPES, nativeFields} from './credential-types.js'
import type {CredentialField, Packages} from './packages.js'

/** Not every package marks its secrets. */
const SECRET = /(secret|password|passphrase|privateKey|apiKey|token)$|^(value|json|key|oauthTokenData)$/i
/** Of baton's own fields, those that few need. */
const RARE =
  /^(allowed|ssh|oauthTokenData|tokenExpired|ignoreSSL|maxConnections|hostName|disableStartTls)|additionalBody/i
/** They belong to an SSH tunnel. */
const RARE_IN_POSTGRES = ['privateKey', 'passphrase']
const KINDS: Readonly<Record<string, CredentialField['kind']>> = {number: 'number', boolean: 'boolean', record: 'json'}

/** A type of credential, baton's own or a package's, for whoever fills one in. */
export interface CredentialType {
  readonly name: string
  readonly isOAuth2: boolean
  readonly fields: readonly CredentialField[]
  /** A default may be an expression over `$self`. */
  withDefaults(given: JsonObject): JsonObject
}

export async function credentialTypeNames(packages: Packages): Promise<string[]> {
  return [...new Set([...NATIVE_CREDENTIAL_TYPES, ...(await packages.credentialTypes())])]
}

export async function credentialType(name: string, packages: Packages): Promise<CredentialType | undefined> {
  const native = nativeFields(name)
  if (native) {
    const fields = Object.entries(native).map(([field, schema]) => describe(name, field, schema))
    return {name, isOAuth2: name === 'oAuth2Api', fields: fields.map(withSecrecy), withDefaults: (given) => given}
  }
  const hosted = await packages.credential(name)
  if (!hosted) return undefined
  // A package may extend one of baton's own types without the package that describes it.
  const inherited = Object.entries(fieldsBesideOwn(hosted.lineage))
    .filter(([field]) => !hosted.fields.some((own) => own.name === field))
    .map(([field, schema]) => describe(name, field, schema))
  return {
    name,
    isOAuth2: hosted.lineage.includes('oAuth2Api'),
    fields: [...hosted.fields, ...inherited].map(withSecrecy),
    withDefaults: hosted.withDefaults,
  }
}

function describe(type: string, name: string, schema: z.core.$ZodType): CredentialField {
  const inner = (schema as z.ZodOptional<z.ZodType>).unwrap()
  return {
    name,
    label: name,
    kind: KINDS[inner.type] ?? 'text',
    isSecret: false,
    isHidden: RARE.test(name) || (type === 'postgres' && RARE_IN_POSTGRES.includes(name)),
    isRequired: false,
    choices: inner instanceof z.ZodEnum ? inner.options : undefined,
  }
}

function withSecrecy(field: CredentialField): CredentialField {
  const isFreeText = !field.choices && (field.kind === 'text' || field.kind === 'json')
  return {...field, isSecret: field.isSecret || (isFreeText && SECRET.test(field.name))}
}
