// A long text that many items share crosses to another process once. Only texts are shared, as nobody can change one.

/** A shorter text costs less to repeat than to look for. */
const LONG = 1024
/** Begins a reference. A text that happens to begin so is always replaced by one, so none is mistaken. */
const MARK = '\0'

/** Collects texts, and gives references to stand in their place. */
export class SharedTexts {
  readonly texts: string[] = []
  /** A text is compared only with the last of its length: a map of many long texts that are alike is quadratic. */
  private readonly lastOfLength = new Map<number, number>()

  /** A replacer for `JSON.stringify`. */
  readonly refer = <T>(_key: string, value: T): T | string => {
    if (typeof value !== 'string' || (value.length < LONG && value[0] !== MARK)) return value
    let place = this.lastOfLength.get(value.length)
    if (place === undefined || this.texts[place] !== value) place = this.texts.push(value) - 1
    this.lastOfLength.set(value.length, place)
    return MARK + place
  }
}

/** A copy with references in the place of its long texts, which are in `texts`. */
export function withTextsOnce<T extends object>(value: T): T & {texts: string[]} {
  const {refer, texts} = new SharedTexts()
  return {...mapTexts(value, (text) => refer('', text)), texts}
}

/** Gives the value with each reference replaced by its text. */
export function restoreTexts<T>(value: T, texts: readonly string[] | undefined): T {
  if (!texts?.length) return value
  return mapTexts(value, (text) => (text[0] === MARK ? (texts[Number(text.slice(1))] ?? text) : text))
}

/** Whether many of these seem to share a long text. It looks at three pairs, so a long list costs no more than a short one. */
export function sharesText(list: unknown): boolean {
  if (!Array.isArray(list) || list.length < 4) return false
  return [1, list.length >> 1, list.length - 1].some((at) => haveSameText(list[at - 1], list[at]))
}

function haveSameText(one: unknown, other: unknown, depthLeft = 8): boolean {
  if (typeof one === 'string') return one.length >= LONG && one === other
  if (depthLeft === 0 || !isData(one) || !isData(other)) return false
  const keys = Object.keys(Array.isArray(one) ? one.slice(0, 8) : one)
  return keys.some((key) => haveSameText(one[key], other[key], depthLeft - 1))
}

/** An object that occurs twice is copied once, and so stays one object. */
function mapTexts<T>(whole: T, map: (text: string) => string): T {
  const copies = new Map<object, unknown>()
  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') return map(value)
    if (!isData(value)) return value
    const copy =
      copies.get(value) ??
      (Array.isArray(value)
        ? value.map(visit)
        : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, visit(each)])))
    copies.set(value, copy)
    return copy
  }
  return visit(whole) as T
}

/** Whether it crosses key by key, unlike a date or a map. */
function isData(value: unknown): value is Record<string, unknown> {
  if (Array.isArray(value)) return true
  return Object.prototype.toString.call(value) === '[object Object]' && typeof Object(value).toJSON !== 'function'
}
