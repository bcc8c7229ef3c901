import {BatonError} from '../../support/errors.js'
import {readTextFile} from '../../support/json-file.js'
import {MAX_VARIABLE_LENGTH, VARIABLE_KEY, VARIABLE_KEY_RULE} from '../../workflow/variables.js'
import {wrongUsage} from '../bases/base-command.js'

export interface Assignment {
  readonly key: string
  readonly value: string
}

const NOTHING = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y
const KEY = /[^\S\n]*(?:export[ \t]+)?([^\s=]*)[^\S\n]*=/y
const QUOTED = /[^\S\n]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`)/sy
const UNQUOTED = /[^\n]*/y
const ESCAPES: Readonly<Record<string, string>> = {n: '\n', r: '\r', '"': '"', '\\': '\\'}

/** Those of the file, and then the arguments, which win over them. */
export async function readAssignments(pairs: readonly string[], file: string | undefined): Promise<Assignment[]> {
  const given = [...(file === undefined ? [] : parseEnvFile(await readTextFile(file), file)), ...pairs.map(parsePair)]
  if (given.length > 0) return [...new Map(given.map((each) => [each.key, each])).values()]
  throw file
    ? new BatonError('invalid', 'invalid-env-file', `${file}: it holds no variable`)
    : wrongUsage('Give KEY=VALUE, or --env-file.')
}

function parsePair(pair: string): Assignment {
  const at = pair.indexOf('=')
  if (at < 0) throw wrongUsage(`"${pair}" is not KEY=VALUE.`)
  const assignment = {key: pair.slice(0, at), value: pair.slice(at + 1)}
  const fault = faultOf(assignment)
  if (fault) throw wrongUsage(`Nothing was set: ${fault}.`)
  return assignment
}

function faultOf({key, value}: Assignment): string | undefined {
  if (!VARIABLE_KEY.test(key)) return `the key "${key.slice(0, 60)}" ${VARIABLE_KEY_RULE}`
  if (value.length > MAX_VARIABLE_LENGTH) return `the value of ${key} is longer than ${MAX_VARIABLE_LENGTH} characters`
  return undefined
}

/** dotenv's format. Its parser, like Node's, passes over a line that it cannot read, where this one names it. */
export function parseEnvFile(content: string, file: string): Assignment[] {
  const text = content.replace(/\r\n?/g, '\n')
  const found = new Map<string, Assignment & {line: number}>()
  let [at, line] = [0, 1]
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at
    const match = pattern.exec(text)
    at += match?.[0].length ?? 0
    line += (match?.[0].split('\n').length ?? 1) - 1
    return match
  }

  while (at < text.length) {
    if (take(NOTHING)) continue
    const first = line
    const refuse = (cause: string): never => {
      throw new BatonError('invalid', 'invalid-env-file', `${file}, line ${first}: ${cause}`)
    }
    const key = take(KEY)?.[1] ?? refuse('it is not KEY=VALUE')
    const [isQuoted, double, single, back] = take(QUOTED) ?? []
    if (isQuoted && !take(NOTHING))
      refuse(line > first ? `the quote of ${key} is not closed` : `there is text after the closing quote of ${key}`)
    const value = isQuoted
      ? (double?.replace(/\\(.)/gs, (escaped, sign) => ESCAPES[sign] ?? escaped) ?? single ?? back ?? '')
      : (take(UNQUOTED)?.[0].replace(/\s#.*/s, '').trim() ?? '')
    if (!isQuoted && /^["'`]/.test(value)) refuse(`the quote of ${key} is not closed`)
    if (!isQuoted && /^[“”‘’„]/.test(value))
      refuse(`the value of ${key} begins with a curly quote; put it in straight ones`)
    const fault = faultOf({key, value})
    if (fault) refuse(fault)
    const earlier = found.get(key)
    if (earlier && earlier.value !== value) refuse(`${key} has another value on line ${earlier.line}`)
    found.set(key, {key, value, line: first})
  }
  return [...found.values()].map(({key, value}) => ({key, value}))
}
