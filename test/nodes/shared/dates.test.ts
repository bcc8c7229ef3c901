import {expect, test} from 'vitest'
import {parseDate} from '../../../src/lib/nodes/shared/convert.js'

test.each([
  ['January 10, 2031 09:00', '2031-01-10T00:00:00Z'],
  ['2031/01/10', '2031-01-09T15:00:00Z'],
  ['Jan 10 2031 09:00:00 GMT+0100', '2031-01-10T08:00:00Z'],
  ['1/10/2031 9:00 AM EST', '2031-01-10T14:00:00Z'],
])('%s is read in the given zone, unless it names its own', (text, instant) => {
  expect(parseDate(text, 'Asia/Tokyo')).toBe(Date.parse(instant))
})
