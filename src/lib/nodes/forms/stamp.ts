import {createHash, randomBytes} from 'node:crypto'
import type {Files} from '../../engine/host.js'
import type {Call, CallContext, Receipt, RequestBody} from '../../engine/trigger.js'
import {digestOf} from '../../support/digest.js'
import {isJsonObject} from '../../support/json.js'
import type {BinaryData} from '../../workflow/items.js'
import type {Field, Form} from './form.js'

/** Of the hidden input that holds a page's stamp, which a script's post lacks, and of a page's own query parameter. */
export const STAMP_NAME = 'baton-page'

/** What a page posts besides its answers, and where to. */
export interface Posting {
  /** Left out where the address alone says what the page is for. */
  readonly stamp?: string
  readonly action: string
}

/** What a page says of itself when it is posted. It is not signed: whoever may post could as well leave it out. */
export interface Stamp {
  readonly receipt: Receipt
  /** Names the workflow and, for a Wait, the pause. */
  readonly occasion: string
  /** One for each field, in the order in which the page had them. */
  readonly marks: readonly string[]
}

const markOf = ({identity}: Field): string => digestOf(identity).slice(0, 8)

export function occasionOf({scope, pause}: CallContext): string {
  return digestOf(scope.execution.workflowId, pause).slice(0, 8)
}

export function newPosting({fields}: Form, context: CallContext): Posting {
  const stamp = [randomBytes(16).toString('base64url'), occasionOf(context), ...fields.map(markOf)].join('.')
  return postingTo(context.call, stamp)
}

/**
 * A browser drops its copy of a page when it posts to that page's address, and on Back would then fetch another, which
 * would count anew. So a page posts to its own address with one more query parameter.
 */
export function postingTo({search}: Call, stamp?: string): Posting {
  const others = search.split('&').filter((pair) => pair && !pair.startsWith(`${STAMP_NAME}=`))
  return {stamp, action: `?${[...others, `${STAMP_NAME}=${digestOf(stamp).slice(0, 4)}`].join('&')}`}
}

export async function stampIn({json, files}: RequestBody, store: Files): Promise<Stamp | undefined> {
  const text = isJsonObject(json) ? json[STAMP_NAME] : undefined
  if (!text) return undefined
  const [secret, occasion = '', ...marks] = `${text}`.split('.')
  const uploads: unknown[] = []
  for (const {field, binary} of files) uploads.push([field, binary.fileName, await digestOfContent(binary, store)])
  // The secret is stored nowhere, so answers cannot be guessed from their digest.
  return {receipt: {id: digestOf(secret), digest: digestOf(json, uploads)}, occasion, marks}
}

/** A corrected file may have the name and the size of the first. */
async function digestOfContent(binary: BinaryData, store: Files): Promise<string> {
  const hash = createHash('sha256')
  for await (const bytes of store.stream(binary)) hash.update(bytes)
  return hash.digest('base64url')
}

export function hasSameFields({marks}: Stamp, {fields}: Form): boolean {
  return marks.join() === fields.map(markOf).join()
}

/** For each of the form's fields, its position on the page that was sent, or -1 if it was not there. */
export function positionsOn({marks}: Stamp, {fields}: Form): number[] {
  const unmatched: (string | undefined)[] = [...marks]
  return fields.map((field) => {
    const position = unmatched.indexOf(markOf(field))
    if (position >= 0) unmatched[position] = undefined
    return position
  })
}
