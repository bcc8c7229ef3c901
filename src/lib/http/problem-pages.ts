import type {CallerResponse} from '../engine/host.js'
import {notice} from '../nodes/forms/page.js'
import {HttpError, RETRY_AFTER, statusOf, TooLarge} from './refusals.js'

// What a person is told in place of an error's message: whether their answer counted, and what to do.

type Wording = readonly [title: string, advice: string]

const WORDINGS: Readonly<Record<number, Wording>> = {
  401: [
    'This link is not valid',
    'It may have been cut off or altered. Nothing has changed. Open the whole link, as it was sent to you.',
  ],
  404: [
    'There is nothing at this address',
    'Nothing has changed, and any answer that you gave before stands. The link may have been cut off, or may no longer be in use. Check that it is whole, or ask whoever gave it to you.',
  ],
  409: [
    'Nothing has changed',
    'This link has been used already, or takes no answer now. If you answered before, that answer stands, and you can close this page.',
  ],
  503: ['Please try again', 'Nothing has been recorded yet. Wait a moment, and then reload this page.'],
}

const UNREADABLE: Wording = ['That could not be taken', 'Nothing has been recorded. Go back, and try again.']
const FAULT: Wording = [
  'Something went wrong',
  'If you sent an answer, it may not have been recorded. Reload this page in a moment, or tell whoever gave you the link.',
]

export function problemPage(error: unknown): CallerResponse {
  const status = statusOf(error) ?? 500
  const page = notice(status, ...wordingOf(status, error))
  return status === 503 ? {...page, headers: {...page.headers, ...RETRY_AFTER}} : page
}

function wordingOf(status: number, error: unknown): Wording {
  if (status === 413) {
    const limit = error instanceof TooLarge ? ` ${limitOf(error)}` : ''
    const advice = 'Go back, choose smaller files or shorten your answers, and send them again.'
    return ['That is too large', `Your answers have not been recorded.${limit} ${advice}`]
  }
  // A conflict of another kind, such as a workflow that cannot start, is no used link.
  if (status < 500 && !(error instanceof HttpError)) return UNREADABLE
  return WORDINGS[status] ?? (status < 500 ? UNREADABLE : FAULT)
}

function limitOf({limit, fileLimit}: TooLarge): string {
  if (fileLimit === undefined) return `The limit is ${sizeOf(limit)}.`
  return `The limit is ${sizeOf(fileLimit)} for one file, and ${sizeOf(limit)} in all.`
}

/** Rounded down, so that whatever is below it fits. */
function sizeOf(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.floor(bytes / 2 ** 10)} kB` : `${Math.floor((10 * bytes) / 2 ** 20) / 10} MB`
}
