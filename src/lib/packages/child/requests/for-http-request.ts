import type {PlainRequest} from '../../protocol.js'
import type {RequestOptions} from '../classes.js'
import {Credential} from '../credentials.js'
import type {NodeCall} from '../node-call.js'
import {withCredential} from './authenticate.js'
import type {OAuth2Options} from './oauth2.js'
import {AxiosError} from './send.js'

const CLIENT_IN_BODY = {includeCredentialsOnRefreshOnBody: true}

/** A vendor's own node knows how its service departs from OAuth2. HTTP Request has only the type's name to go by. */
const DEPARTURES: Readonly<Record<string, OAuth2Options>> = {
  boxOAuth2Api: CLIENT_IN_BODY,
  clickUpOAuth2Api: {keepBearer: false},
  goToWebinarOAuth2Api: {tokenExpiredStatusCode: 403},
  hubspotDeveloperApi: CLIENT_IN_BODY,
  hubspotOAuth2Api: CLIENT_IN_BODY,
  mauticOAuth2Api: CLIENT_IN_BODY,
  microsoftDynamicsOAuth2Api: {property: 'id_token'},
  raindropOAuth2Api: CLIENT_IN_BODY,
  shopifyOAuth2Api: {keyToIncludeInAccessTokenHeader: 'X-Shopify-Access-Token'},
  slackOAuth2Api: {property: 'authed_user.access_token'},
  stravaOAuth2Api: CLIENT_IN_BODY,
}

/** Signs a request of the HTTP Request node, which sends it, and keeps whatever is answered last. */
export async function authenticateForHttpRequest(
  call: NodeCall,
  {credentialType: type, itemIndex, request}: {credentialType: string; itemIndex: number; request: PlainRequest},
  sendSigned: (request: PlainRequest) => Promise<number>,
): Promise<void> {
  let refusal: AxiosError | undefined
  const attempt = async (signed: RequestOptions): Promise<void> => {
    const {method, url, uri, headers = {}, qs = {}, body, auth, skipSslCertificateValidation} = signed
    const address = url === request.url ? uri : url
    const plain = {method, url: address ?? request.url, headers, qs, body, auth, skipSslCertificateValidation}
    const status = await sendSigned(JSON.parse(JSON.stringify(plain)))
    refusal = status >= 400 ? Object.assign(new AxiosError(), {response: {status}}) : undefined
    if (refusal) throw refusal
  }
  // Types that are written for the older helper read `uri`.
  const options = {...request, uri: request.url}
  const oauth2 = {tokenType: 'Bearer', ...DEPARTURES[type]}
  await withCredential(call, new Credential(call, type, itemIndex), options, attempt, {oauth2}).catch((error) => {
    if (error !== refusal) throw error
  })
}
