import {z} from 'zod'

const text = z.string().optional()

/** Every type that HTTP Request can use may limit the hosts that it is sent to. */
const domains = {allowedHttpRequestDomains: z.enum(['all', 'domains', 'none']).optional(), allowedDomains: text}

/** The fields of each type of credential, under n8n's names. */
const CREDENTIAL_TYPES: Readonly<Record<string, z.ZodRawShape>> = {
  httpBasicAuth: {user: text, password: text, ...domains},
  httpBearerAuth: {token: text, ...domains},
  httpHeaderAuth: {name: text, value: text, ...domains},
  jwtAuth: {
    keyType: z.enum(['passphrase', 'pemKey']).optional(),
    secret: text,
    privateKey: text,
    publicKey: text,
    algorithm: text,
  },
}

export function credentialSchema(type: string): z.ZodObject | undefined {
  return Object.hasOwn(CREDENTIAL_TYPES, type) ? z.strictObject(CREDENTIAL_TYPES[type] ?? {}) : undefined
}
