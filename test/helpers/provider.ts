import {createHash, randomUUID} from 'node:crypto'
import {once} from 'node:events'
import {createServer} from 'node:http'
import type {AddressInfo} from 'node:net'
import {text} from 'node:stream/consumers'

export const CLIENT = {clientId: 'client-1', clientSecret: 'client-secret-1'}

/** An OAuth2 service on loopback. It checks the client, the redirect URL and PKCE, and takes each code once. */
export async function startProvider() {
  const codes = new Map<string, URLSearchParams>()
  const exchanges: {form: Record<string, string>; authorization?: string}[] = []
  const back = (asked: URLSearchParams, answer: Record<string, string>) =>
    `${asked.get('redirect_uri')}?${new URLSearchParams({...answer, state: asked.get('state')})}`
  const grant = (asked: URLSearchParams) => {
    const code = randomUUID()
    codes.set(code, asked)
    return back(asked, {code, realm: '=1+1'})
  }

  function tokensFor(form: Record<string, string>, authorization?: string) {
    exchanges.push({form, authorization})
    const client = authorization ? atob(authorization.slice(6)) : `${form.client_id}:${form.client_secret}`
    if (client !== `${CLIENT.clientId}:${CLIENT.clientSecret}`)
      return {error: 'invalid_client', error_description: `Unknown: ${client}`}
    const asked = codes.get(form.code)
    codes.delete(form.code)
    const challenge = form.code_verifier ? createHash('sha256').update(form.code_verifier).digest('base64url') : null
    if (asked?.get('redirect_uri') !== form.redirect_uri || asked.get('code_challenge') !== challenge)
      return {error: 'invalid_grant'}
    return {access_token: `=for ${asked.get('scope')}`, refresh_token: randomUUID(), token_type: 'Bearer'}
  }

  const server = createServer(async (request, response) => {
    const {pathname, searchParams} = new URL(request.url, 'http://127.0.0.1')
    const {authorization} = request.headers
    if (pathname === '/authorize') {
      const page = `<a href="${grant(searchParams)}">Allow</a> <a href="${back(searchParams, {error: 'access_denied', error_description: '<b>No</b>'})}">Deny</a>`
      return void response.writeHead(200, {'content-type': 'text/html'}).end(page)
    }
    const form = Object.fromEntries(new URLSearchParams(await text(request)))
    const answer = pathname === '/token' ? tokensFor(form, authorization) : {authorization}
    response.writeHead('error' in answer ? 400 : 200, {'content-type': 'application/json'}).end(JSON.stringify(answer))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url,
    exchanges,
    /** A generic credential's. */
    fields: {...CLIENT, authUrl: `${url}/authorize`, accessTokenUrl: `${url}/token`, scope: 'read'},
    /** Where a browser is sent once a person has allowed this link. */
    allow: (link: string) => grant(new URL(link).searchParams),
    close: () => server.close().closeAllConnections(),
  }
}
