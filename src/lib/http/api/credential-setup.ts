import {z} from 'zod'
import type {SignIn} from '../../runtime/credentials/sign-ins.js'
import type {Json} from '../../support/json.js'
import {isoDate, type Route, route} from './route.js'

// What it takes to set a credential up with no editor: its type's fields, and OAuth2's sign-in.

const anyJson = z.custom<Json>()
const fieldRecord = z.object({
  name: z.string(),
  label: z.string(),
  kind: z.enum(['text', 'number', 'boolean', 'json']),
  isSecret: z.boolean(),
  isHidden: z.boolean().describe('The type or a sign-in fills it in, or few need it.'),
  isRequired: z.boolean(),
  default: anyJson.optional(),
  choices: z.array(anyJson).readonly().optional(),
  displayOptions: z.custom<object>().optional().describe('With which values of other fields it applies.'),
})
const typeRecord = z.object({name: z.string(), isOAuth2: z.boolean(), fields: z.array(fieldRecord).readonly()})
const signInRecord = z.object({
  id: z.string(),
  status: z.enum(['waiting', 'exchanging', 'connected', 'failed', 'expired']),
  message: z.string().nullable().describe('Why it failed, or what a connected one lacks.'),
  redirectUrl: z.string().describe("What the service's app registration must allow."),
  expiresAt: z.string(),
})
const newSignInRecord = signInRecord.extend({url: z.string().describe('The page for a person to open.')})

export type CredentialTypeRecord = z.output<typeof typeRecord>
export type SignInRecord = z.output<typeof signInRecord>
export type NewSignInRecord = z.output<typeof newSignInRecord>

function show({id, status, message, redirectUrl, expiresAt}: SignIn): SignInRecord {
  return {id, status, message, redirectUrl, expiresAt: isoDate(expiresAt)}
}

export const credentialSetupRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/credential-types',
    summary: "List the types of credential, baton's own and the installed packages'",
    result: z.array(z.string()),
    handle: (_request, {credentials}) => credentials.typeNames(),
  }),
  route({
    method: 'GET',
    path: '/credential-types/{type}',
    summary: 'Describe the fields of a credential type, for whoever fills them in',
    result: typeRecord,
    async handle({params}, {credentials}) {
      const {name, isOAuth2, fields} = await credentials.typeOf(params.type)
      return {name, isOAuth2, fields}
    },
  }),
  route({
    method: 'POST',
    path: '/credentials/{id}/sign-ins',
    summary: "Begin an OAuth2 credential's sign-in",
    body: z.strictObject({pkce: z.boolean().default(true)}),
    result: newSignInRecord,
    status: 201,
    async handle({params, body}, parts) {
      const begun = await (await parts.signIns()).begin(params.id, {usesPkce: body.pkce})
      return {...show(begun), url: begun.url}
    },
  }),
  route({
    method: 'GET',
    path: '/sign-ins/{id}',
    summary: 'Read how far a sign-in has come',
    result: signInRecord,
    handle: async ({params}, parts) => show(await (await parts.signIns()).find(params.id)),
  }),
]
