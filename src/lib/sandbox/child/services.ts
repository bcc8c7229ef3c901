import {createHash} from 'node:crypto'
import {createRequire} from 'node:module'
import {ExpressionError} from '../../expressions/errors.js'
import {parseTemplate} from '../../expressions/parse.js'
import {rewriteTemplate} from '../../expressions/rewrite.js'

/** Functions from JSON to JSON that a realm may ask for by name. */
export type Services = Readonly<Record<string, (...args: never[]) => unknown>>

const require = createRequire(import.meta.url)

const URL_PARTS = 'href origin protocol username password host hostname port pathname search hash'.split(' ')

/** Pure functions that Node or a library has, and that a bare realm lacks. */
export const SERVICES: Services = {
  hash: (algorithm: string, text: string) => createHash(algorithm).update(text).digest('hex'),
  titleCase: (text: string) => (require('title-case') as typeof import('title-case')).titleCase(text),
  transliterate: (text: string) =>
    (require('transliteration') as typeof import('transliteration')).transliterate(text, {unknown: '?'}),
  atob: (text: string) => atob(text),
  btoa: (text: string) => btoa(text),
  decodeText: (base64: string, encoding: string, options: {fatal?: boolean; ignoreBOM?: boolean}) =>
    new TextDecoder(encoding, options).decode(Buffer.from(base64, 'base64')),
  parseQuery: (query: string) => [...new URLSearchParams(query)],
  printQuery: (pairs: [string, string][]) => new URLSearchParams(pairs).toString(),
  parseUrl(text: string, base: string | null, change: Record<string, string>) {
    const url = Object.assign(new URL(text, base ?? undefined), change)
    return Object.fromEntries(URL_PARTS.map((part) => [part, Reflect.get(url, part)]))
  },
  rewriteTemplate(text: string) {
    try {
      return rewriteTemplate(parseTemplate(text))
    } catch (error) {
      if (error instanceof ExpressionError) return {failure: {message: error.message, description: error.description}}
      throw error
    }
  },
}
