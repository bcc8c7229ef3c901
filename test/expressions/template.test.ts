import {expect, test} from 'vitest'
import {expressionsIn} from '../../src/lib/expressions/template.js'

test('expressions are found at any depth, and neither keys nor plain text are taken for one', () => {
  const parameters = {a: '={{ 1 }}', '=key': ['{{ 2 }}', null, 3, {b: '=text'}], c: undefined}
  expect(expressionsIn(parameters)).toEqual(['={{ 1 }}', '=text'])
  expect(expressionsIn(undefined)).toEqual([])
})
