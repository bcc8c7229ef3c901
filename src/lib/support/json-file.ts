import {readFile} from 'node:fs/promises'
import {BatonError, codeOf, messageOf} from './errors.js'

export const LINE_END = /\r\n?|\n/

/** A fault is refused with the file's name, the line and the cause. */
export async function readJsonFile(path: string): Promise<unknown> {
  return parseJson(await readTextFile(path), path)
}

export async function readTextFile(path: string): Promise<string> {
  return decodeText(await readFile(path).catch((error: unknown) => refuseUnreadable(path, error)), path)
}

export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder('utf-8', {fatal: true}).decode(bytes)
  } catch (cause) {
    return refuseUnreadable(source, cause)
  }
}

/** `firstLine` is the line of `source` on which the text starts. */
export async function parseJson(text: string, source: string, firstLine = 1): Promise<unknown> {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new BatonError('invalid', 'invalid_json', source + (await describeFault(text, firstLine)), {cause})
  }
}

/** `JSON.parse` often leaves out where it stopped, so a parser that says so reads the text again. */
async function describeFault(text: string, firstLine: number): Promise<string> {
  if (!text.trim()) return ': the file holds no JSON'
  const {parse, printParseErrorCode} = await import('jsonc-parser')
  const faults: Parameters<typeof parse>[1] = []
  try {
    parse(text, faults, {disallowComments: true})
  } catch {
    // Unlike `JSON.parse`, it overflows the stack on deep nesting. The fault then goes without its line.
  }
  const [fault] = faults
  if (!fault) return ': not valid JSON'
  const line = firstLine + text.slice(0, fault.offset).split(LINE_END).length - 1
  const cause = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, ' $&')
  return `, line ${line}: not valid JSON (${cause.toLowerCase()})`
}

/** `JSON.parse` keeps only the last value of a key that an object has twice. */
export async function refuseRepeatedKeys(text: string, source: string): Promise<void> {
  const {visit} = await import('jsonc-parser')
  const objects: Set<string>[] = []
  let fault: string | undefined
  try {
    visit(text, {
      onObjectBegin: () => void objects.push(new Set()),
      onObjectEnd: () => void objects.pop(),
      onObjectProperty(key, _offset, _length, line) {
        if (objects.at(-1)?.has(key)) fault ??= `${source}, line ${line + 1}: the key "${key}" is given twice.`
        objects.at(-1)?.add(key)
      },
    })
  } catch {
    // Deep nesting overflows that parser's stack.
  }
  if (fault) throw new BatonError('invalid', 'invalid_json', fault)
}

type Keys = readonly (string | number)[]

/** Gives the line of the value at some keys, or of the nearest that holds it. The text is parsed once, when first asked. */
export function lineFinder(text: string): (keys: Keys) => Promise<number | undefined> {
  let parsing: ReturnType<typeof parseLines> | undefined
  return async (keys) => {
    // Deep nesting overflows that parser's stack.
    parsing ??= parseLines(text).catch(() => () => undefined)
    return (await parsing)(keys)
  }
}

async function parseLines(text: string): Promise<(keys: Keys) => number | undefined> {
  const [{parseTree, findNodeAtLocation}, {default: sortedIndex}] = await Promise.all([
    import('jsonc-parser'),
    import('lodash-es/sortedIndex.js'),
  ])
  const tree = parseTree(text)
  const ends = [...text.matchAll(new RegExp(LINE_END, 'g'))].map(({index}) => index)
  return function lineAt(keys: Keys): number | undefined {
    const node = tree && findNodeAtLocation(tree, [...keys])
    if (node) return 1 + sortedIndex(ends, node.offset)
    return keys.length > 0 ? lineAt(keys.slice(0, -1)) : undefined
  }
}

export function refuseUnreadable(path: string, cause: unknown): never {
  const code = codeOf(cause)
  if (code === 'ENOENT') throw new BatonError('notFound', 'file_not_found', `${path}: no such file`, {cause})
  const why = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not saved as UTF-8' : messageOf(cause)
  throw new BatonError('invalid', 'unreadable_file', `${path}: cannot be read (${why})`, {cause})
}
