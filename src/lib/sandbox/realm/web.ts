// The globals of Node's that Code expects and that a bare realm lacks.
import {ask} from '../../expressions/realm/bridge.js'
import {buffer} from '../../expressions/realm/libraries.js'

export const Buffer = withBase64Url(buffer().Buffer)

/** The `buffer` package predates this encoding, though it reads that alphabet as base64. */
function withBase64Url(Base: BufferConstructor): BufferConstructor {
  const {from, prototype} = Base
  const print = prototype.toString
  Base.from = ((value: string, encoding: BufferEncoding, length: never) =>
    Reflect.apply(from, Base, [value, encoding === 'base64url' ? 'base64' : encoding, length])) as typeof from
  prototype.toString = function (encoding: string, ...range: number[]): string {
    if (encoding !== 'base64url') return print.call(this, encoding, ...range)
    return print
      .call(this, 'base64', ...range)
      .replaceAll('+', '-')
      .replaceAll('/', '_')
      .replaceAll('=', '')
  }
  return Base
}

export const atob = (text: unknown): string => ask('atob', String(text))
export const btoa = (text: unknown): string => ask('btoa', String(text))

export class TextEncoder {
  readonly encoding = 'utf-8'

  encode(text: unknown = ''): Uint8Array {
    return new Uint8Array(Buffer.from(String(text)))
  }
}

export class TextDecoder {
  constructor(
    readonly encoding = 'utf-8',
    private readonly options = {},
  ) {}

  decode(bytes: Uint8Array = new Uint8Array()): string {
    return ask('decodeText', Buffer.from(bytes).toString('base64'), this.encoding, this.options)
  }
}

type Pair = [name: string, value: string]

export class URLSearchParams {
  #pairs: Pair[]
  readonly #onChange: ((query: string) => void) | undefined

  constructor(init: string | Iterable<Pair> | Record<string, unknown> = '', onChange?: (query: string) => void) {
    const pairs =
      typeof init === 'string'
        ? ask<Pair[]>('parseQuery', init)
        : Symbol.iterator in init
          ? [...init]
          : Object.entries(init)
    this.#pairs = pairs.map(([name, value]) => [String(name), String(value)])
    this.#onChange = onChange
  }

  #replace(pairs: Pair[]): void {
    this.#pairs = pairs
    this.#onChange?.(this.toString())
  }

  get size(): number {
    return this.#pairs.length
  }
  getAll(name: string): string[] {
    return this.#pairs.filter(([key]) => key === String(name)).map(([, value]) => value)
  }
  get(name: string): string | null {
    return this.getAll(name)[0] ?? null
  }
  has(name: string): boolean {
    return this.get(name) !== null
  }
  append(name: string, value: unknown): void {
    this.#replace([...this.#pairs, [String(name), String(value)]])
  }
  set(name: string, value: unknown): void {
    const first = this.#pairs.findIndex(([key]) => key === String(name))
    const others = this.#pairs.filter(([key]) => key !== String(name))
    this.#replace(others.toSpliced(first === -1 ? others.length : first, 0, [String(name), String(value)]))
  }
  delete(name: string): void {
    this.#replace(this.#pairs.filter(([key]) => key !== String(name)))
  }
  sort(): void {
    this.#replace(this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)))
  }
  forEach(visit: (value: string, name: string, all: this) => void): void {
    for (const [name, value] of this) visit(value, name, this)
  }
  keys(): Iterable<string> {
    return this.#pairs.map(([name]) => name).values()
  }
  values(): Iterable<string> {
    return this.#pairs.map(([, value]) => value).values()
  }
  entries(): IterableIterator<Pair> {
    return this.#pairs.map((pair): Pair => [...pair]).values()
  }
  [Symbol.iterator](): Iterator<Pair> {
    return this.entries()
  }
  toString(): string {
    return ask('printQuery', this.#pairs)
  }
}

/** Node's own parser does the work; this holds its latest answer. */
export class URL {
  #parts: Record<string, string>
  #searchParams: URLSearchParams | undefined

  static {
    for (const part of 'href origin protocol username password host hostname port pathname search hash'.split(' ')) {
      Object.defineProperty(URL.prototype, part, {
        get(this: URL) {
          return this.#parts[part]
        },
        set(this: URL, value: unknown) {
          this.#change(part, value)
          if (part === 'search' || part === 'href') this.#searchParams = undefined
        },
      })
    }
  }

  constructor(text: unknown, base?: unknown) {
    this.#parts = ask('parseUrl', String(text), base === undefined ? null : String(base), {})
  }

  #change(part: string, value: unknown): void {
    this.#parts = ask('parseUrl', this.#parts.href, null, {[part]: String(value)})
  }

  get searchParams(): URLSearchParams {
    this.#searchParams ??= new URLSearchParams(this.#parts.search, (query) => this.#change('search', query))
    return this.#searchParams
  }
  toString(): string {
    return this.#parts.href as string
  }
  toJSON(): string {
    return this.toString()
  }
}
