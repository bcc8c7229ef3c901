import {createReadStream} from 'node:fs'
import {stat} from 'node:fs/promises'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import {LINE_END, parseJson, refuseUnreadable} from '../../support/json-file.js'
import {itemsIn, sourceOf, wrongInput} from './input.js'

const MAX_LINE_MIB = 64

export interface InputLine {
  readonly number: number
  readonly items: JsonObject[]
}

export interface InputLines {
  /** Not known for a pipe. */
  readonly total?: number
  /** The lines that are not blank, in the groups in which they arrive, so a slow pipe's lines are not held back. */
  readonly groups: AsyncIterable<InputLine[]>
}

/** JSON Lines from `--input`. A file is read through once beforehand, so that a bad line in it starts nothing. */
export async function openLines(given: string): Promise<InputLines> {
  const source = sourceOf(given)
  if (given === '-') return {groups: groupsIn(process.stdin, source)}
  if (!given.startsWith('@')) return {groups: groupsIn([Buffer.from(given)], source)}
  const read = (): AsyncGenerator<InputLine[]> => groupsIn(createReadStream(source), source)
  const entry = await stat(source).catch(() => undefined)
  if (entry && !entry.isFile()) return {groups: read()}
  let total = 0
  for await (const group of read()) total += group.length
  return {total, groups: read()}
}

async function* groupsIn(chunks: AsyncIterable<Buffer> | Buffer[], source: string): AsyncGenerator<InputLine[]> {
  let number = 0
  let group: InputLine[] = []
  try {
    for await (const lines of linesIn(chunks, source)) {
      for (const line of lines) {
        number++
        if (!line.trim()) continue
        group.push({number, items: itemsIn(await parseJson(line, source, number), `${source}, line ${number}`)})
      }
      yield group
      group = []
    }
  } catch (cause) {
    // Every line before a bad one counts, however the pipe happened to cut them up.
    yield group
    const hint = codeOf(cause) === 'invalid_json' ? '; --each reads one JSON value a line' : ''
    throw wrongInput(messageOf(cause) + hint)
  }
}

async function* linesIn(chunks: AsyncIterable<Buffer> | Buffer[], source: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', {fatal: true})
  let unfinished = ''
  let endedInReturn = false
  try {
    for await (const chunk of chunks) {
      const text = decoder.decode(chunk, {stream: true})
      // A CRLF that falls across two chunks is one line end.
      const lines = (endedInReturn ? text.replace(/^\n/, '') : text).split(LINE_END)
      endedInReturn = text.endsWith('\r')
      lines[0] = unfinished + lines[0]
      unfinished = lines.pop() as string
      if (unfinished.length > MAX_LINE_MIB * 2 ** 20) throw wrongInput(`${source}: a line is over ${MAX_LINE_MIB} MiB`)
      yield lines
    }
    yield [unfinished + decoder.decode()]
  } catch (error) {
    throw error instanceof BatonError ? error : refuseUnreadable(source, error)
  }
}
