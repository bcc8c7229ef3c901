import type {IncomingMessage, ServerResponse} from 'node:http'
import type {CallerResponse} from '../engine/host.js'
import {notice} from '../nodes/forms/page.js'
import type {SignIn, SignIns} from '../runtime/credentials/sign-ins.js'
import {messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'
import {problemPage} from './problem-pages.js'

/** Answers the browser that an OAuth2 service has sent back. It needs no key: the `state` in its address stands for one. */
export async function serveOAuthCallback(
  request: IncomingMessage,
  response: ServerResponse,
  signIns: SignIns,
  log: Logger,
): Promise<void> {
  if (request.method !== 'GET') return void response.writeHead(405, {allow: 'GET'}).end()
  const {searchParams} = new URL(request.url ?? '', 'http://localhost')
  const {status, headers, body} = await signIns.finish(searchParams).then(pageFor, (error) => {
    log.error(`A sign-in failed: ${messageOf(error)}`)
    return problemPage(error)
  })
  response.writeHead(status, {...headers, 'cache-control': 'no-store', 'referrer-policy': 'no-referrer'}).end(body)
}

function pageFor(signIn: SignIn | undefined): CallerResponse {
  if (signIn?.status === 'connected') return notice(200, 'Connected', 'You can close this page.')
  if (signIn) return notice(400, 'Not connected', `${signIn.message} The credential is as it was.`)
  const advice =
    'It has been used already, or has expired. Nothing has changed. To begin another, run "baton credentials:connect".'
  return notice(400, 'This sign-in is over', advice)
}
