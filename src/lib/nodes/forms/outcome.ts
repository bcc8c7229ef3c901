import type {CallerResponse} from '../../engine/host.js'
import {DEFAULT_THANKS, type Form} from './form.js'
import {forwarding, notice} from './page.js'

type Look = Pick<Form, 'css' | 'thanks' | 'redirectUrl'>

/** For the repeat of a post whose form is no longer at hand. */
export const PLAIN_LOOK: Look = {css: '', thanks: DEFAULT_THANKS}

export function thanks({redirectUrl, css, thanks}: Look): CallerResponse {
  return redirectUrl ? forwarding(redirectUrl, css) : notice(200, 'Thank you', thanks, css)
}

/** A person gets a page, unless a Respond to Webhook node has something of its own to say. */
export function presenter(look: Look): (response: CallerResponse) => CallerResponse {
  return (response) => {
    const {status, headers, body, isOwnPage} = response
    if (isOwnPage) return response
    // After a 307, the browser would post the answers to the new address too.
    if (headers.location && (status === 307 || status === 308)) return {...response, status: 303}
    if (status >= 500)
      return notice(
        status,
        'Something went wrong',
        'Your answers could not be processed. To send them again, open the form afresh.',
        look.css,
      )
    return status === 200 && !body ? thanks(look) : response
  }
}
