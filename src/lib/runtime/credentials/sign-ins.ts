import {randomBytes} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import {credentialType} from '../../nodes/credential-fields.js'
import {CREDENTIAL_HINT, type Packages} from '../../nodes/packages.js'
import {consentUrl} from '../../outbound/consent.js'
import {exchangeCode} from '../../outbound/tokens.js'
import type {CredentialRow} from '../../store/queries/credentials.js'
import {
  addSignIn,
  claimSignIn,
  endSignIn,
  findSignIn,
  removeSignIns,
  type SignInRow,
} from '../../store/queries/sign-ins.js'
import {digestOf} from '../../support/digest.js'
import {BatonError, found, messageOf} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import type {JsonObject} from '../../support/json.js'
import {BinaryFiles} from '../data/files.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {OAuth2Client} from './oauth2-client.js'

/** How long a person has to sign in, and then a main to get the tokens. */
const CONSENT_MS = 10 * 60_000
const EXCHANGE_MS = 2 * 60_000
/** How long the outcome can still be asked for. */
const KEPT_MS = 60 * 60_000
const MAX_MESSAGE_LENGTH = 500
const NO_REFRESH_TOKEN =
  'The service gave no refresh token, so it will have to be connected again if its token expires.'

export interface SignInParts {
  readonly environment: EnvironmentParts
  readonly packages: Packages
}

export interface SignIn extends Omit<SignInRow, 'status' | 'verifier'> {
  readonly status: SignInRow['status'] | 'expired'
}

const randomToken = (): string => randomBytes(32).toString('base64url')

/** OAuth2's authorization-code flow. A sign-in is a row, as the browser may come back to another main than began it. */
export class SignIns {
  constructor(private readonly parts: SignInParts) {}

  /** `url` is the page for the person to open. */
  async begin(credentialId: string, {usesPkce}: {usesPkce: boolean}): Promise<SignIn & {readonly url: string}> {
    const {database, clock, settings} = this.parts.environment
    const credential = await this.credential(credentialId)
    const fields = await (await this.clientOf(credential)).fields().catch((cause) => {
      if (!(cause instanceof NodeOperationError)) throw cause
      throw new BatonError('invalid', 'cannot-sign-in', cause.message, {cause})
    })
    assertCanSignIn(credential, fields)
    const [state, now] = [randomToken(), clock.now()]
    const row: SignInRow = {
      id: newId(),
      credentialId,
      redirectUrl: settings.http.oauthRedirectUrl,
      verifier: usesPkce ? randomToken() : null,
      expiresAt: now + CONSENT_MS,
      status: 'waiting',
      message: null,
    }
    await Promise.all([
      database.write(() => removeSignIns(now - KEPT_MS)),
      database.write(() => addSignIn(row, digestOf(state))),
    ])
    return {...row, url: consentUrl(fields, {...row, state}).href}
  }

  async find(id: string): Promise<SignIn> {
    const {database, clock} = this.parts.environment
    const row = found(await database.read(() => findSignIn(id)), 'sign-in', id)
    const isOpen = row.status === 'waiting' || row.status === 'exchanging'
    return isOpen && row.expiresAt <= clock.now() ? {...row, status: 'expired'} : row
  }

  /** Takes the query that the service sent the browser back with. Gives nothing if its state is unknown, used or old. */
  async finish(query: URLSearchParams): Promise<SignIn | undefined> {
    const {database, clock, log} = this.parts.environment
    const now = clock.now()
    const row = await database.write(() => claimSignIn(digestOf(query.get('state')), now, now + EXCHANGE_MS))
    if (!row) return undefined
    const ended: SignInRow = await this.connect(row, query).then(
      (tokens) => ({...row, status: 'connected', message: tokens.refresh_token ? null : NO_REFRESH_TOKEN}),
      (error) => ({
        ...row,
        status: 'failed',
        message: messageOf(error)
          .replace(/\p{Cc}+/gu, ' ')
          .slice(0, MAX_MESSAGE_LENGTH),
      }),
    )
    await database.writePatiently(() => endSignIn(ended))
    if (ended.status === 'connected') log.info('A credential was connected', {credentialId: row.credentialId})
    return ended
  }

  private async connect({credentialId, redirectUrl, verifier}: SignInRow, query: URLSearchParams): Promise<JsonObject> {
    const {code, state: _state, ...others} = Object.fromEntries(query)
    if (!code) {
      const why = [others.error, others.error_description].filter(Boolean).join(': ')
      throw new Error(`The service granted no access${why && ` (${why})`}.`)
    }
    const {settings, resources, fileStore} = this.parts.environment
    const client = await this.clientOf(await this.credential(credentialId))
    const host = {settings: settings.nodes, resources, files: new BinaryFiles(fileStore)}
    const granted = await exchangeCode(await client.fields(), {code, redirectUrl, verifier}, host).catch((cause) => {
      throw new Error(client.secrets.mask(messageOf(cause)), {cause})
    })
    // Some services name the account only here, and their nodes look for it under this name.
    const tokens = {...granted, ...(Object.keys(others).length > 0 && {callbackQueryString: others})}
    await client.keep(tokens)
    return tokens
  }

  private async credential(id: string): Promise<CredentialRow> {
    const {credentials} = await this.parts.environment.deployment.refresh()
    return found(
      credentials.find((each) => each.id === id),
      'credential',
      id,
    )
  }

  private async clientOf(credential: CredentialRow): Promise<OAuth2Client> {
    const type = await credentialType(credential.type, this.parts.packages)
    if (type?.isOAuth2) return new OAuth2Client(credential, type, this.parts.environment)
    const why = type ? 'has no OAuth2 sign-in' : `is not installed; ${CREDENTIAL_HINT}`
    throw cannotSignIn(credential, `is of the type ${credential.type}, which ${why}`)
  }
}

function assertCanSignIn(credential: CredentialRow, fields: JsonObject): void {
  if (fields.grantType === 'clientCredentials') throw cannotSignIn(credential, 'gets its own tokens, with no sign-in')
  if (fields.useDynamicClientRegistration)
    throw cannotSignIn(
      credential,
      'would register its own client, which baton cannot. Set useDynamicClientRegistration to false, and give a client',
    )
  if (fields.clientCredentialType === 'certificate')
    throw cannotSignIn(credential, 'proves its client with a certificate, which baton cannot. Give it a client secret')
  if (!fields.clientId) throw cannotSignIn(credential, 'has no clientId')
  for (const name of ['authUrl', 'accessTokenUrl']) {
    const url = `${fields[name]}`
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw cannotSignIn(credential, `needs an http or https URL as its ${name}`)
  }
}

function cannotSignIn({name}: CredentialRow, why: string): BatonError {
  return new BatonError('invalid', 'cannot-sign-in', `The credential "${name}" ${why}.`)
}
