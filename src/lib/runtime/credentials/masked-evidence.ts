import type {Scope} from '../../expressions/scope.js'
import {isJsonObject, type Json, parseJson} from '../../support/json.js'
import {MASK} from '../../support/masking.js'
import {
  isPlainVariable,
  isSecret,
  isSecretValue,
  NAMED_VALUES,
  secretParts,
  secretsIn,
} from '../../support/secret-signs.js'
import type {Evidence} from '../../workflow/evidence.js'

// Evidence holds what is stored nowhere else, such as a header made from `$env`. So beyond the credentials' secrets,
// whatever looks like one is masked, both where it stands and wherever else it is quoted.

/** In characters, for each part: the input, the parameters, and each URL, set of headers and body. */
const KEPT = 4000
const SEARCHED = 4 * KEPT
const MAX_DEPTH = 12
/** A shorter secret would be found in ordinary words, so it is masked only under its own name. */
const MIN_LENGTH = 6

/** Services invent their own names for secret headers, so only these are shown. */
const PLAIN_HEADER =
  /^(accept.*|content-.*|user-agent|host|origin|date|server|via|vary|allow|etag|connection|keep-alive|transfer-encoding|cache-control|retry-after|www-authenticate|idempotency-key|traceparent|.*(request|correlation|trace)-?id|.*rate-?limit.*|.*-version)$/i

type Mask = (text: string) => string
/** Gives what stands for a text or a number. `isHidden` says that its place marks it as a secret. */
type Visit = (text: string, isHidden: boolean) => string

/** Evidence as it may be stored. `maskWith` gives a mask for the credentials' secrets and those that it is given. */
export function maskedEvidence(evidence: Evidence, scope: Scope, maskWith: (more: string[]) => Mask): Evidence {
  const secrets = new Set(secretVariables(scope))
  eachPart(evidence, SEARCHED, (text, isHidden) => {
    for (const secret of [...(isHidden ? secretParts(text) : []), ...secretsIn(text)]) secrets.add(secret)
    return text
  })
  const mask = maskWith([...secrets].filter(({length}) => length >= MIN_LENGTH))
  return eachPart(evidence, KEPT, (text, isHidden) => (isHidden ? MASK : maskNamedValues(mask(text))))
}

function eachPart(evidence: Evidence, room: number, visit: Visit): Evidence {
  const {input, parameters, request, response} = evidence
  const part = (value: Json | undefined, name = ''): Json | undefined =>
    value === undefined ? undefined : new BoundedCopy(room, visit).of(value, name)
  return {
    ...evidence,
    input: part(input),
    parameters: part(parameters),
    request: request && {
      method: request.method,
      url: `${part(request.url)}`,
      headers: part(request.headers, 'headers') ?? {},
      body: part(request.body),
    },
    response: response && {
      status: response.status,
      headers: part(response.headers, 'headers') ?? {},
      body: part(response.body),
    },
  }
}

/** Copies JSON until its room is used up. JSON within a text is taken apart, so that its names can be judged. */
class BoundedCopy {
  constructor(
    private room: number,
    private readonly visit: Visit,
  ) {}

  of(value: Json | undefined, name: string, inHeaders = false, depth = 0): Json {
    this.room -= 2
    if (typeof value === 'boolean' || value === null || value === undefined || value === '') return value ?? null
    if (depth > MAX_DEPTH) return '…'
    const parsed = typeof value === 'string' && /^\s*[{[]/.test(value) ? (parseJson(value) ?? value) : value
    if (typeof parsed !== 'object') return this.leaf(parsed, name, inHeaders)
    const isHeaders = inHeaders || /header(s|Parameters\w*)$/i.test(name)
    const pair = isJsonObject(parsed) && typeof parsed.name === 'string' && 'value' in parsed ? parsed.name : undefined
    const entries: [string, Json][] = []
    for (const [key, each] of Object.entries(parsed ?? {})) {
      if (this.room <= 0) {
        entries.push(['…', '…'])
        break
      }
      // What is inside a secret, such as the cookies under `cookies`, is one too.
      const goesByOuter = Array.isArray(parsed) || isSecret(name, '')
      const inner = goesByOuter ? name : key === 'value' ? (pair ?? key) : key
      const isPairsName = pair !== undefined && key === 'name'
      const shownKey = Array.isArray(parsed) ? key : this.text(key, false)
      entries.push([shownKey, isPairsName ? this.text(pair, false) : this.of(each, inner, isHeaders, depth + 1)])
    }
    return Array.isArray(parsed) ? entries.map(([, each]) => each) : Object.fromEntries(entries)
  }

  private leaf(value: string | number | boolean, name: string, isHeader: boolean): Json {
    const text = `${value}`
    const shown = this.text(text, isHeader ? !PLAIN_HEADER.test(name) : isSecretValue(name, text))
    return shown === text ? value : shown
  }

  /** It is masked before it is cut, so that a cut cannot hide a secret from its mask. */
  private text(text: string, isHidden: boolean): string {
    const room = Math.max(this.room, MASK.length)
    const shown = this.visit(text.slice(0, 2 * room), isHidden)
    this.room -= Math.min(shown.length, room)
    return shown.length > room || text.length > 2 * room ? `${shown.slice(0, room).replace(/\p{Cs}$/u, '')}…` : shown
  }
}

/** For the secrets that are too short to be masked everywhere. */
function maskNamedValues(text: string): string {
  const hide = (whole: string, name: string, value: string): string =>
    isSecretValue(name, value) ? whole.slice(0, -value.length) + MASK : whole
  return NAMED_VALUES.reduce((masked, form) => masked.replace(form, hide), text).replace(
    /(:\/\/)[^\s/@]+@/g,
    `$1${MASK}@`,
  )
}

/** The values of the variables that the node names. Of an address, only the parts that look secret count. */
function secretVariables({node, execution: {vars, env}}: Scope): string[] {
  const words = new Set(JSON.stringify(node.parameters).split(/\W+/))
  return [...Object.entries(vars), ...Object.entries(env ?? {})].flatMap(([name, value]) => {
    if (!words.has(name) || typeof value !== 'string' || isPlainVariable(name, value)) return []
    return /^https?:\/\//.test(value) ? secretsIn(value) : value
  })
}
