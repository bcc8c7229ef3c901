import fc from 'fast-check'
import {expect, test} from 'vitest'
import {maskerOf} from '../../src/lib/support/masking.js'

const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0')
const ESCAPES = [
  (character) => character,
  (character) => [...Buffer.from(character)].map((byte) => `%${byte.toString(16).padStart(2, '0')}`).join(''),
  (character) => encodeURIComponent(encodeURIComponent(character)),
  (character) => `\\u${hex(character, 4).toUpperCase()}`,
  (character) => `\\\\u${hex(character, 4)}`,
  (character) => `&#x${hex(character, 1)};`,
  (character) => `&#${character.charCodeAt(0)};`,
  (character) => ({'/': '\\/', '"': '&quot;', ' ': '+', '\n': '\\n'})[character] ?? character,
]

test('a secret is masked however each of its characters is escaped', () => {
  const parts = fc.array(fc.tuple(fc.constantFrom(...'Qz7/+=" é\n$'), fc.constantFrom(...ESCAPES)), {minLength: 4})
  const property = fc.property(parts, (given) => {
    const secret = `Kk${given.map(([character]) => character).join('')}`
    const quoted = given.map(([character, spell]) => (/\w/.test(character) ? character : spell(character))).join('')
    expect(maskerOf(secret)(`Bad key <Kk${quoted}>.`)).toBe('Bad key <[redacted]>.')
  })
  fc.assert(property, {seed: 1, numRuns: 300})
})

const secret = 'live/8Hq2+Vd5nXc0Rk7Tb3='

test.each([
  ['Bad key live/8Hq', 'Bad key [redacted]'],
  ['Bad key live%2F8Hq2%2', 'Bad key [redacted]%2'],
  ['Key live/8Hq2+Vd5nXc0... has expired', 'Key [redacted]... has expired'],
  ['live/8 live/8Hq2+Vd5nXc0Rk7Tb3%3D', 'live/8 [redacted]'],
  ['The account is not live', 'The account is not live'],
])('"%s" becomes "%s"', (text, masked) => {
  expect(maskerOf(secret)(text)).toBe(masked)
})
