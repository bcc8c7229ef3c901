import mapValues from 'lodash-es/mapValues.js'
import {z} from 'zod'
import {isExpression} from '../expressions/template.js'
import type {Json} from '../support/json.js'
import type {Packages} from './packages.js'
import {CONVERT} from './shared/convert.js'

const text = z.string().optional()
const number = z.number().optional()
const flag = z.boolean().optional()

/** From a sign-in, an import or the last renewal. */
const tokens = z.record(z.string(), z.unknown()).optional()

/** Every type that HTTP Request can use may limit the hosts that it is sent to. */
const domains = {allowedHttpRequestDomains: z.enum(['all', 'domains', 'none']).optional(), allowedDomains: text}

/** The fields of each type of credential, under n8n's names. */
const CREDENTIAL_TYPES: Readonly<Record<string, z.ZodRawShape>> = {
  crypto: {
    hmacSecret: text,
    signPrivateKey: text,
    encryptionPassphrase: text,
    encryptionPublicKey: text,
    encryptionPrivateKey: text,
  },
  httpBasicAuth: {user: text, password: text, ...domains},
  httpBearerAuth: {token: text, ...domains},
  httpCustomAuth: {json: text, ...domains},
  httpDigestAuth: {user: text, password: text, ...domains},
  httpHeaderAuth: {name: text, value: text, ...domains},
  httpQueryAuth: {name: text, value: text, ...domains},
  httpSslAuth: {ca: text, cert: text, key: text, passphrase: text},
  jwtAuth: {
    keyType: z.enum(['passphrase', 'pemKey']).optional(),
    secret: text,
    privateKey: text,
    publicKey: text,
    algorithm: text,
  },
  oAuth1Api: {
    authUrl: text,
    accessTokenUrl: text,
    requestTokenUrl: text,
    consumerKey: text,
    consumerSecret: text,
    signatureMethod: z.enum(['HMAC-SHA1', 'HMAC-SHA256', 'HMAC-SHA512']).optional(),
    oauthTokenData: tokens,
    ...domains,
  },
  oAuth2Api: {
    grantType: z.enum(['authorizationCode', 'clientCredentials', 'pkce']).optional(),
    authUrl: text,
    accessTokenUrl: text,
    clientId: text,
    clientSecret: text,
    scope: text,
    authQueryParameters: text,
    authentication: z.enum(['body', 'header']).optional(),
    sendAdditionalBodyProperties: flag,
    additionalBodyProperties: text,
    ignoreSSLIssues: flag,
    tokenExpiredStatusCode: number,
    oauthTokenData: tokens,
    ...domains,
  },
  postgres: {
    host: text,
    port: number,
    database: text,
    user: text,
    password: text,
    maxConnections: number,
    ssl: z.enum(['allow', 'disable', 'require', 'verify', 'verify-full']).optional(),
    allowUnauthorizedCerts: flag,
    sshTunnel: flag,
    sshAuthenticateWith: text,
    sshHost: text,
    sshPort: number,
    sshUser: text,
    sshPassword: text,
    privateKey: text,
    passphrase: text,
  },
  smtp: {host: text, port: number, user: text, password: text, secure: flag, disableStartTls: flag, hostName: text},
}

export const NATIVE_CREDENTIAL_TYPES = Object.keys(CREDENTIAL_TYPES)

export const nativeFields = (type: string): z.ZodRawShape | undefined =>
  Object.hasOwn(CREDENTIAL_TYPES, type) ? CREDENTIAL_TYPES[type] : undefined

/** What a package's type may hold though it does not declare it. */
export const fieldsBesideOwn = (lineage: readonly string[]): z.ZodRawShape =>
  Object.assign({...domains}, ...lineage.map(nativeFields))

/** What an expression gave, as the kind of value that the field holds. A variable, for one, is always text. */
export function asFieldOf(type: string, name: string, value: Json | undefined): Json | undefined {
  const field = nativeFields(type)?.[name]
  const convert =
    field === text ? CONVERT.string : field === number ? CONVERT.number : field === flag && CONVERT.boolean
  return convert && value !== undefined ? (convert(value) ?? value) : value
}

/** Any field may be an expression, whose value is not known yet. */
const orExpressions = (fields: z.ZodRawShape): z.ZodRawShape =>
  mapValues(fields, (field) => z.preprocess((value) => (isExpression(value) ? undefined : value), field).optional())

export async function credentialSchema(type: string, packages?: Packages): Promise<z.ZodObject | undefined> {
  const native = nativeFields(type)
  if (native) return z.strictObject(orExpressions(native))
  const hosted = await packages?.credential(type)
  if (!hosted) return undefined
  const own = Object.fromEntries(hosted.fields.map(({name}) => [name, z.unknown().optional()]))
  return z.strictObject({...orExpressions(fieldsBesideOwn(hosted.lineage)), ...own})
}
