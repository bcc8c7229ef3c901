import {randomUUID} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import type {Json} from '../../support/json.js'
import {isHarmless, literal} from './literals.js'
import {NAMED_FILTER, type Placeholder, type Token, tokensOf} from './tokens.js'

export interface Filling {
  readonly values: readonly Json[]
  readonly hasBackslashEscapes: boolean
  /** Whether `'$1'`, with nothing else in the quotes, is those two characters. */
  readonly keepsQuoted: boolean
  /** Within `DO`, any string may be run as code. */
  readonly isInBlock?: boolean
}

/** May give other SQL than its literal for a value that has no filter. */
export type Respell = (value: Json, placeholder: string) => string | undefined

const INSIDE_QUOTES = `\\$([1-9]\\d*)(${NAMED_FILTER}|[#^])?`
const IN_PLAIN_QUOTES = new RegExp(INSIDE_QUOTES, 'g')
/** An escaped character is skipped, so that a backslash never comes to stand before a value. */
const IN_ESCAPE_STRING = new RegExp(`\\\\.|${INSIDE_QUOTES}`, 'gs')
/** How many tokens on either side of a string can say what it is. */
const NEARBY = 4

/** A statement's text, with its placeholders filled in. */
export function fill(tokens: readonly Token[], given: Filling, respell?: Respell): string {
  const words = tokens.filter(({kind}) => kind !== 'blank')
  const filling = words[0]?.text.toLowerCase() === 'do' ? {...given, isInBlock: true} : given
  const phrase = (from: number, to: number): string =>
    words
      .slice(Math.max(0, from), to)
      .map(({text}) => text.toLowerCase())
      .join(' ')
  let index = -1
  const pieces = tokens.map((token) => {
    if (token.kind !== 'blank') index++
    if (token.kind === 'placeholder') return fillPlaceholder(token, filling, respell)
    if (token.kind === 'code' || token.kind === 'blank' || !/\$\d/.test(token.text)) return token.text
    const [before, after] = [phrase(index - NEARBY, index), phrase(index + 1, index + 1 + NEARBY)]
    // The placeholders in a function's body are its own arguments.
    if (token.kind !== 'name' && /(^| )as$/.test(before)) return token.text
    if (
      token.kind === 'dollarString' &&
      /^do( language plpgsql)?$/.test(before) &&
      !/^language (?!plpgsql)/.test(after)
    ) {
      return fillBlock(token, filling)
    }
    return fillQuotes(token, filling, /(^| )interval$/.test(before) || /^(: :|as) interval\b/.test(after))
  })
  return pieces.join('')
}

function fillPlaceholder({text, position, filter}: Placeholder, {values}: Filling, respell?: Respell): string {
  // It may be the argument of a function or a prepared statement.
  if (values.length === 0) return text
  const value = values[position - 1]
  if (value === undefined) throw lacking(position, values)
  // The spaces keep a value from joining the word, quote or sign beside it.
  return ` ${(!filter && respell?.(value, text)) || literal(value, filter, text)} `
}

/** The body of `DO` is code, so it is filled in like a statement, and then quoted with a tag that no value holds. */
function fillBlock({text, tag}: Extract<Token, {kind: 'dollarString'}>, filling: Filling): string {
  if (filling.values.length === 0 || !text.endsWith(tag)) return text
  const body = fill([...tokensOf(text.slice(tag.length, -tag.length), filling.hasBackslashEscapes)], filling)
  const newTag = `$_${randomUUID().replaceAll('-', '')}$`
  return `${newTag}${body}${newTag}`
}

function fillQuotes({kind, text}: Token, {values, keepsQuoted, isInBlock}: Filling, isInterval: boolean): string {
  if (keepsQuoted && /^'\$\d+'$/.test(text)) return text
  const pattern = kind === 'escapeString' ? IN_ESCAPE_STRING : IN_PLAIN_QUOTES
  // Escaping holds for one reading. A string with quotes of its own is likely to be read again, as SQL.
  const mayBeCode = isInBlock || text.slice(text.indexOf("'") + 1, -1).includes("'")
  return text.replace(pattern, (match, position: string | undefined, filter: string | undefined) => {
    const value = values[Number(position) - 1]
    // With no such parameter it is text, such as a price. But PostgreSQL would read '$2 days' as two days.
    if (value === undefined && position && isInterval) throw lacking(Number(position), values)
    if (value === undefined) return match
    if (isHarmless(value)) return `${value}`
    const isOpenValue = (filter === ':value' || filter === '#') && typeof value === 'string' && !mayBeCode
    if (isOpenValue && kind === 'string') return value.replaceAll("'", "''")
    if (isOpenValue && kind === 'escapeString') return value.replace(/['\\]/g, '$&$&')
    throw new NodeOperationError(`$${position} stands inside quotes, where its value must be a number`, {
      description: `Move it out of the quotes, as in '%' || $${position} || '%'. For a dollar sign, write '$' || '${position}'.`,
    })
  })
}

function lacking(position: number, values: readonly Json[]): NodeOperationError {
  return new NodeOperationError(`The query uses $${position}, but has only ${values.length} parameters`)
}
