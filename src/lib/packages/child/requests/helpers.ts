import {lookup} from 'node:dns'
import {setTimeout as sleep} from 'node:timers/promises'
import isEmpty from 'lodash-es/isEmpty.js'
import merge from 'lodash-es/merge.js'
import {NodeOperationError} from '../../../engine/errors.js'
import {assertExternal, lookUpExternal} from '../../../outbound/internal-addresses.js'
import {renewToken} from '../../../outbound/oauth2.js'
import {tokensOf} from '../../../outbound/tokens.js'
import type {Loose, RequestOptions} from '../classes.js'
import {Credential} from '../credentials.js'
import type {NodeCall} from '../node-call.js'
import {type CredentialOptions, signedWithOAuth1, withCredential} from './authenticate.js'
import {asOAuth2, type OAuth2Options, withOAuth2} from './oauth2.js'
import {AxiosError, type Generation, send} from './send.js'

interface Pagination {
  readonly continue: boolean | string
  readonly request: Loose
  readonly requestInterval?: number
  readonly maxRequests?: number
}

/** n8n's `RequestHelperFunctions`. */
export function requestHelpers(call: NodeCall): Loose {
  const legacy = (options: RequestOptions): Promise<unknown> => send(call, 'legacy', options)
  return {
    httpRequest: (options: RequestOptions) => send(call, 'current', options),
    request: (first: string | RequestOptions, second?: RequestOptions) =>
      legacy(typeof first === 'string' ? {...second, uri: first} : first),
    httpRequestWithAuthentication: (type: string, options: RequestOptions, more?: CredentialOptions) =>
      sendAuthenticated(call, 'current', type, options, more),
    requestWithAuthentication: (type: string, options: RequestOptions, more?: CredentialOptions) =>
      sendAuthenticated(call, 'legacy', type, options, more),
    requestWithAuthenticationPaginated: (
      ...[options, itemIndex, pagination, type, more]: [RequestOptions, number, Pagination, string?, CredentialOptions?]
    ) =>
      allPages(call, options, itemIndex, pagination, (page) =>
        type ? sendAuthenticated(call, 'legacy', type, page, more) : legacy(page),
      ),
    requestOAuth1: async (type: string, options: RequestOptions) =>
      legacy(await signedWithOAuth1(call, new Credential(call, type), withoutIdleBody(options), 'legacy')),
    requestOAuth2: async (type: string, options: RequestOptions, more?: OAuth2Options) =>
      withOAuth2(call, new Credential(call, type), withoutIdleBody(options), legacy, more),
    async refreshOAuth2Token(type: string, more: OAuth2Options = {}) {
      const credential = new Credential(call, type)
      return tokensOf(await renewToken(asOAuth2(call, credential, more), await credential.read()))
    },
    getSecureEgressFilter: () => egressFilter(call.loader.settings.ssrfProtection),
  }
}

export async function sendAuthenticated(
  call: NodeCall,
  generation: Generation,
  type: string,
  options: RequestOptions,
  more?: CredentialOptions,
): Promise<unknown> {
  try {
    const attempt = (signed: RequestOptions): Promise<unknown> => send(call, generation, signed)
    return await withCredential(call, new Credential(call, type), withoutIdleBody(options), attempt, {
      ...more,
      generation,
    })
  } catch (error) {
    throw asApiError(call, error)
  }
}

/** Nodes give every request an empty body, which the helpers that authenticate leave out where it has no use. */
function withoutIdleBody(options: RequestOptions): RequestOptions {
  const isIdle = /^(GET|HEAD|OPTIONS)$/.test(`${options.method ?? 'GET'}`) && isEmpty(options.body)
  return isIdle ? {...options, body: undefined} : options
}

/** Where the package brings n8n's error class, that class words the message, as it does in n8n. */
export function asApiError(call: NodeCall, error: unknown): unknown {
  if (!(error instanceof AxiosError)) return error
  const {library} = call
  if (library) return new library.NodeApiError(call.copyOfNode(), error)
  const httpCode = error.response && `${error.response.status}`
  return Object.assign(new NodeOperationError(error.message, {httpCode, cause: error}), {name: 'NodeApiError'})
}

async function allPages(
  call: NodeCall,
  first: RequestOptions,
  itemIndex: number,
  {request, requestInterval = 0, maxRequests = Number.POSITIVE_INFINITY, continue: goesOn}: Pagination,
  fetchPage: (options: RequestOptions) => Promise<unknown>,
): Promise<unknown[]> {
  const pages: unknown[] = []
  const roots = (): Loose => ({$request: first, $response: pages.at(-1) ?? {}, $pageCount: pages.length})
  do {
    if (pages.length > 0) await sleep(requestInterval, undefined, {signal: call.signal})
    const {url, ...changes} = call.expressions.ofRule<Loose>(request, roots(), itemIndex)
    pages.push(await fetchPage(merge({}, first, changes, url ? {url, uri: url} : {}, {resolveWithFullResponse: true})))
  } while (pages.length < maxRequests && call.expressions.ofRule(goesOn, roots(), itemIndex))
  return pages
}

/** Lets a node that connects by its own means keep to N8N_SSRF_PROTECTION_ENABLED. */
function egressFilter(isOn: boolean): object {
  const assertAllowed = (url: string | URL): void => void (isOn && assertExternal(new URL(url)))
  const verdict = (url: string | URL): object => {
    try {
      return {ok: true, result: assertAllowed(url)}
    } catch (error) {
      return {ok: false, error}
    }
  }
  return {
    validateUrl: async (url: string | URL) => verdict(url),
    validateConnectionHost: (host: string) => verdict(`http://${/^[\da-f]*:.*:/i.test(host) ? `[${host}]` : host}`),
    validateRedirectSync: assertAllowed,
    createSecureLookup: () => (isOn ? lookUpExternal : lookup),
  }
}
