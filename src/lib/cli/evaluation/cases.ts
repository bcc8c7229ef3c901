import {isJsonObject, type JsonObject} from '../../support/json.js'
import {LINE_END, parseJson, readTextFile} from '../../support/json-file.js'
import {suggestion} from '../../support/suggestion.js'
import {itemsIn, wrongInput} from '../terminal/input.js'

const KEYS = ['name', 'input', 'expected']
const TEST_KEYS = ['workflow', 'cases', 'mocks', 'answers', 'pinned', 'pinData', 'now', 'variables']

export interface Case {
  readonly name: string
  readonly input: JsonObject[]
  readonly expected: JsonObject[]
}

/** Reads a list of cases, a single one, or one a line. */
export async function readCases(file: string): Promise<Case[]> {
  try {
    const entries = await entriesIn(await readTextFile(file), file)
    if (entries.length === 0) throw wrongInput(`${file}: it holds no case`)
    await refuseUnknownKeys(entries, file)
    return entries.map((entry, index) => {
      const place = `${file}, case ${index + 1}`
      if (!isJsonObject(entry) || !('input' in entry && 'expected' in entry)) {
        throw wrongInput(`${place}: it must be an object with "input" and "expected"`)
      }
      const [input, expected] = [itemsIn(entry.input, `${place}, input`), itemsIn(entry.expected, `${place}, expected`)]
      return {name: `${entry.name ?? `Case ${index + 1}`}`, input, expected}
    })
  } catch (cause) {
    throw wrongInput(cause)
  }
}

/** A case that brings mocks must not call the real services in their stead. */
async function refuseUnknownKeys(entries: readonly unknown[], file: string): Promise<void> {
  for (const [index, entry] of entries.entries()) {
    const key = Object.keys(isJsonObject(entry) ? entry : {}).find((each) => !KEYS.includes(each))
    if (key === undefined) continue
    const hint = TEST_KEYS.includes(key) ? ' That is for "baton test".' : await suggestion(key, KEYS)
    throw wrongInput(
      `${file}, case ${index + 1}: it has the key "${key}", and may have only ${KEYS.join(', ')}.${hint}`,
    )
  }
}

async function entriesIn(text: string, file: string): Promise<unknown[]> {
  const isLines = /^\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{/.test(text)
  if (!isLines) return [await parseJson(text, file)].flat()
  const entries: unknown[] = []
  for (const [index, line] of text.split(LINE_END).entries())
    if (line.trim()) entries.push(await parseJson(line, file, index + 1))
  return entries
}
