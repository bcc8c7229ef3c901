import {randomUUID} from 'node:crypto'

export type FilePlace = 'filesystem' | 'database'

const PREFIX = 'baton-file:'
const PATTERN = `${PREFIX}(filesystem|database):([0-9a-f-]{36})`
const NONE: readonly string[] = []

/** An id says where its file is, so files stay readable when the setting changes. */
export function newFileId(place: FilePlace): string {
  return `${PREFIX}${place}:${randomUUID()}`
}

/** Workflow code can put any text into an id, so only a well-formed one names a file. */
export function parseFileId(id: string): {place: FilePlace; name: string} | undefined {
  const match = new RegExp(`^${PATTERN}$`).exec(id)
  return match ? {place: match[1] as FilePlace, name: match[2] as string} : undefined
}

/** Searching the serialized text is far cheaper than walking the items. */
export function fileIdsIn(json: string): readonly string[] {
  return json.includes(PREFIX) ? [...new Set(json.match(new RegExp(PATTERN, 'g')))] : NONE
}
