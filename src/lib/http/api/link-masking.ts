import type {Tables} from '../../engine/tables.js'
import {MASK} from '../../support/masking.js'

// Whoever has a resume link can change an execution. Workflows copy links into children's items, tables and errors, so
// all that a read-only key is told passes through here.

/** A signature or a chat's token after its name, with whatever a URL, JSON or HTML puts between the two. */
const SIGNED = /((?:signature|token).{1,12}?)[\da-f]{64}(?![\da-f])/gi
const LONGEST_MATCH = 'signature'.length + 12 + 64

export function withoutSignatures(text: string): string {
  return text.replace(SIGNED, `$1${MASK}`)
}

/** A filter, a search or an order over such a table would give a link away piece by piece. */
export async function mayHoldLinks(tables: Tables, id: string): Promise<boolean> {
  for (const search of ['signature=', 'signature%3D', 'token=', 'token%3D']) {
    if ((await tables.rows({id}, {search, limit: 1})).length > 0) return true
  }
  return false
}

/** The end of each piece is held back, as a link may go on in the next. */
export async function* piecesWithoutSignatures(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let held = ''
  for await (const piece of pieces) {
    const text = withoutSignatures(held + piece)
    // Only ASCII, so that no character is cut in half.
    held = /[ -~]*$/.exec(text.slice(-LONGEST_MATCH))?.[0] ?? ''
    if (text.length > held.length) yield text.slice(0, text.length - held.length)
  }
  yield held
}
