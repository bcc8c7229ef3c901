import {expect, test} from 'vitest'
import {partsOf} from '../../src/lib/cli/execution/evidence.js'

test('each part of the evidence is shown once, with the exchange first', () => {
  const given = {itemIndex: 0, itemCount: 1, input: {id: 1}, parameters: {}}
  const exchange = {
    request: {method: 'GET', url: 'https://shop.example', headers: {}},
    response: {status: 503, headers: {}},
  }
  const labelsOf = (evidence) => partsOf(evidence).map(({label}) => label)
  expect(labelsOf(given)).toEqual(['Input', 'Params'])
  expect(labelsOf({...given, ...exchange})).toEqual(['Request', 'Answer', 'Input', 'Params'])
})
