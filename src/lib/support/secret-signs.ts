import {unescape as percentDecode} from 'node:querystring'

// How a secret that no credential holds is told: by its name, or by its form.

const SECRET_WORDS =
  'authorization|auth|cookies?|token|secret|(?<![a-z])pass|password|passwd|passphrase|pwd|(?:api|access|private|secret|signing)[-_ ]?key|signature(?:[-_]?\\d+)?|hmac(?:[-_]?sha\\d+)?|credentials?|connection[-_ ]?string|jwt'
const SECRET_NAME = new RegExp(`(?:${SECRET_WORDS})$`, 'i')
/** These name a secret only if the value looks like one. `x-` begins a header of the caller's own. */
const DOUBTFUL_NAME = /(?:key|sig|code|session(?:[-_]?id)?)$|^x-/i
const TOKEN_LIKE = /^(?=.*\d)(?=.*[a-z])[\w+/=.~-]{16,}$/i

/** Secrets that tell themselves by their form. The first group is the secret. */
export const SECRET_FORMS = [
  /\b(?:Bearer|Basic) +((?=[a-z]*[^a-z\s])[\w+/=.~-]{8,})/g,
  /(?<![\w-])(eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*)/g,
  /\b((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_|AKIA|AIza|ya29\.)[\w-]{16,})/g,
  /:\/\/[^\s/:@]{0,200}:([^\s/@{}]{1,500})@/g,
  /(?:hooks\.slack\.com\/services|discord\.com\/api\/webhooks)\/([\w/-]+)/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]+)/g,
  new RegExp(`(?:^=?|[?&])(?:[\\w-]{0,40}(?:${SECRET_WORDS})|key|sig)=([^\\s&#"'{}$]{6,})`, 'gi'),
  new RegExp(`(?:${SECRET_WORDS})["']?\\s{0,3}[:=]\\s{0,3}["'](?:Bearer |Basic )?([^\\s"'{}]{6,})["']`, 'gi'),
]

const SHORT_NAME = /^(key|sig|pass|pin|otp|cvc|cvv|appid)$/i
const ADDRESS = /\bhttps?:\/\/([^\s/"'<>?#]+)([^\s"'<>?#]*)/g
/** In a query, a form, XML, or JSON that has been cut short. */
export const NAMED_VALUES = [
  /(?:^|[?&;\s])([\w.%-]{1,60})=([^\s&#"'<>]+)/g,
  /"([\w -]{1,60})"\s{0,3}:\s{0,3}"((?:[^"\\]|\\.)+)/g,
  /<([\w:-]{1,60})(?: [^<>]{0,200})?>([^<]+)/g,
]

export const SCHEME = /^=?(?:Bearer|Basic|Token) +|^=/i

export function isSecret(name: string, text: string): boolean {
  // An expression only says where a secret comes from.
  if (text.startsWith('=') && text.includes('{{')) return false
  return SECRET_NAME.test(name) || (DOUBTFUL_NAME.test(name) && TOKEN_LIKE.test(text))
}

/** The whole without its scheme, and the value of each cookie in it. */
export function secretParts(text: string): string[] {
  const cookies = [...text.matchAll(/(?:^|; )[\w.-]+=([^;\s]{8,})/g)].map(([, value]) => value as string)
  return [text.replace(SCHEME, ''), ...cookies]
}

/** Nothing tells what a variable is for, so only a number, a word or a few words count as harmless. */
export function isPlainVariable(name: string, value: string): boolean {
  const isPlain = /^(.{0,5}|-?[\d.]{1,12}|[\p{L} ]{1,24})$/su.test(value)
  return isPlain && !SECRET_NAME.test(name) && !/(key|pass|pin)$/i.test(name)
}

export function isSecretValue(name: string, text: string): boolean {
  return isSecret(name, text) || SHORT_NAME.test(name)
}

/** All that may be a secret in a text, by its form, by the name before it, or by its place in an address. */
export function secretsIn(text: string): string[] {
  const byForm = SECRET_FORMS.flatMap((form) => [...text.matchAll(form)].map(([, secret = '']) => secret))
  const byName = NAMED_VALUES.flatMap((form) =>
    [...text.matchAll(form)].flatMap(([, name = '', value = '']) => (isSecretValue(name, value) ? value : [])),
  )
  const inAddresses = [...text.matchAll(ADDRESS)].flatMap(([, host = '', path = '']) => secretsInAddress(host, path))
  const inQuery = [...text.matchAll(/[?&][\w.%-]{1,60}=([^\s&#"'<>]+)/g)].map(([, value = '']) => value)
  return [...byForm, ...byName, ...inAddresses, ...inQuery.filter(looksRandom)].flatMap((secret) => [
    secret,
    percentDecode(secret),
  ])
}

/** A login, and the parts of a path that look random. Whoever knows a webhook's path can call it, however short it is. */
function secretsInAddress(host: string, path: string): string[] {
  const login = host.includes('@') ? host.slice(0, host.lastIndexOf('@')) : ''
  const hook = /^hooks?\./.test(host) ? path.slice(1) : (/\/(?:web)?hooks?\/(.+)/i.exec(path)?.[1] ?? '')
  return [login, login.slice(login.indexOf(':') + 1), hook, ...path.split('/').filter(looksRandom)]
}

function looksRandom(part: string): boolean {
  const text = percentDecode(part).replaceAll(':', '')
  const isDate = /^\d{4}-\d\d-\d\dT/.test(text)
  return !isDate && (TOKEN_LIKE.test(text) || /^(?=(?:.*?[A-Z]){5})(?=.*[a-z])[\w-]{16,200}$/.test(text))
}
