import {setTimeout as sleep} from 'node:timers/promises'
import type {SignInRecord} from '../../http/api/credential-setup.js'
import {BatonError, isUnavailable} from '../../support/errors.js'
import {type ApiClient, path} from '../api/client.js'

const POLL_MS = 300

/** Throws if the sign-in fails or expires. A server that restarts meanwhile is waited for. */
export async function untilConnected(api: ApiClient, begun: SignInRecord): Promise<SignInRecord> {
  for (let signIn = begun; ; await sleep(POLL_MS)) {
    signIn = await api.get<SignInRecord>(path`/sign-ins/${begun.id}`).catch((error) => {
      if (isUnavailable(error) && Date.now() < Date.parse(signIn.expiresAt)) return signIn
      throw error
    })
    if (signIn.status === 'connected') return signIn
    if (signIn.status === 'failed') throw new BatonError('failed', 'sign-in-failed', `${signIn.message}`)
    if (signIn.status === 'expired')
      throw new BatonError('failed', 'sign-in-expired', `No browser came back to ${signIn.redirectUrl} in time.`)
  }
}
