import type {AwaitedRecord} from '../../http/api/awaited.js'
import type {ExecutionRecord} from '../../http/api/execution-record.js'
import type {ApiClient} from '../api/client.js'
import {plain} from '../terminal/style.js'
import {relativeTime} from '../terminal/wording.js'

/** How the API writes a wait that has no limit. */
const NO_LIMIT = '3000-'

export const AWAITED: Readonly<Record<NonNullable<AwaitedRecord['waitsFor']>, string>> = {
  time: 'a time',
  children: 'its sub-workflows',
  call: 'a call',
  approval: 'an approval',
  answer: 'an answer',
  form: 'a form',
  ending: "its form's ending to be seen",
  chat: 'its chat',
}

export const isLimit = (waitTill: string | null): waitTill is string =>
  waitTill !== null && !waitTill.startsWith(NO_LIMIT)

/** What an execution waits for, in a few words, or nothing if it does not wait. */
export async function awaitedBy({id, waitFor, waitTill}: ExecutionRecord, api: ApiClient): Promise<string> {
  if (!waitFor) return ''
  if (waitFor === 'children') return AWAITED.children
  if (waitFor === 'time') return isLimit(waitTill) ? `${AWAITED.time}, ${relativeTime(waitTill)}` : AWAITED.time
  // It may have ended, and be gone, since it was listed.
  const {waitsFor, question} = (await api.relatives(id).catch(() => undefined)) ?? {}
  const subject = question?.message.split('\n')[0]
  return AWAITED[waitsFor ?? waitFor] + (subject ? `: ${plain(subject, 40)}` : '')
}
