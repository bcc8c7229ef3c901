import {describe, expect, test} from 'vitest'
import {callOut, serve} from '../../helpers/outside.js'
import {itemsOf} from '../../helpers/workflows.js'

const FORM = 'application/x-www-form-urlencoded'
const list = (...pairs) => pairs.map(([name, value]) => ({name, value}))
const fields = (...pairs) => ({sendBody: true, bodyParameters: {parameters: list(...pairs)}})
const headers = (...pairs) => ({sendHeaders: true, headerParameters: {parameters: list(...pairs)}})
const json = (jsonBody: string) => ({sendBody: true, specifyBody: 'json', jsonBody})

async function sent(parameters: object, version = 4.3, surroundings?: object) {
  const {url, requests} = await serve()
  const all = {url, method: 'POST', requestMethod: 'POST', ...parameters}
  const {error} = await callOut(`httpRequest@${version}`, all, surroundings)
  return {...requests[0], error: error?.message}
}

describe('a name that is repeated', () => {
  const twice = list(['t', 'a'], ['t', 'b'])

  test.for([
    [4.3, ['/?t=a&t=b', 'a, b', 't%5B0%5D=a&t%5B1%5D=b']],
    [4.2, ['/?t=b', 'b', 't=b']],
  ])('in the query, headers and form of version %s', async ([version, expected]) => {
    const parameters = {
      sendQuery: true,
      queryParameters: {parameters: twice},
      options: {queryParameterArrays: 'repeat'},
      sendHeaders: true,
      headerParameters: {parameters: twice},
      sendBody: true,
      contentType: 'form-urlencoded',
      bodyParameters: {parameters: twice},
    }
    const {url, headers, text} = await sent(parameters, version)
    expect([url, headers.t, text]).toEqual(expected)
  })

  test('in the query of version 2', async () => {
    const {url} = await sent({queryParametersUi: {parameter: twice}, options: {useQueryString: true}}, 2)
    expect(url).toBe('/?t=a&t=b')
  })
})

describe("a JSON field's name", () => {
  test('is a path from version 4', async () => {
    const body = fields(['a.b', '1'], ['c[0].d', '2'], ['e["f.g"]', '3'])
    expect((await sent(body, 4)).text).toBe('{"a":{"b":"1"},"c":[{"d":"2"}],"e":{"f.g":"3"}}')
    expect((await sent(fields(['a.b', '1']), 3)).text).toBe('{"a.b":"1"}')
  })

  test('loses no long number or reserved word, and changes no item', async () => {
    const items = itemsOf({address: {city: 'Lyon'}})
    const body = fields(['ids.4006381333931', '1'], ['__proto__.x', '2'], ['a', '={{ $json.address }}'], ['a.zip', '3'])
    expect((await sent(body, 4.3, {items})).text).toBe(
      '{"ids":{"4006381333931":"1"},"__proto__":{"x":"2"},"a":{"city":"Lyon","zip":"3"}}',
    )
    expect([items[0].json, {}.x]).toEqual([{address: {city: 'Lyon'}}, undefined])
  })
})

test.for([
  ['JSON fields', fields(['a', '1 2']), FORM, [FORM, 'a=1%202']],
  ['JSON text', json('{"a": {"b": 1}}'), `${FORM}; charset=UTF-8`, [`${FORM}; charset=UTF-8`, 'a%5Bb%5D=1']],
  ['JSON within a JSON string', json('"{\\"a\\":1}"'), 'application/json', ['application/json', '{"a":1}']],
  ['a form', {...fields(['a', '1']), contentType: 'form-urlencoded'}, 'application/json', [FORM, 'a=1']],
  ['raw text', {sendBody: true, contentType: 'raw', rawContentType: 'text/xml', body: 'x'}, FORM, ['text/xml', 'x']],
])("%s and the author's Content-Type are made to agree", async ([, body, type, expected]) => {
  const request = await sent({...body, ...headers(['Content-Type', type])})
  expect([request.headers['content-type'], request.text]).toEqual(expected)
})

test('JSON fields are sent as parts when the header says so', async () => {
  const request = await sent({...fields(['a', '1']), ...headers(['Content-Type', 'multipart/form-data'])})
  expect([...(await new Response(request.bytes, {headers: request.headers}).formData())]).toEqual([['a', '1']])
})

test('a form as text is escaped where it is not yet', async () => {
  const body = 'a=1 2&b=é&c=50%&d=%41+'
  const {text} = await sent({sendBody: true, contentType: 'form-urlencoded', specifyBody: 'string', body})
  expect(text).toBe('a=1%202&b=%C3%A9&c=50%25&d=%41+')
})

test('a JSON body keeps every digit, and an empty one is refused', async () => {
  expect((await sent(json('{"id":12345678901234567890}'))).text).toBe('{"id":12345678901234567890}')
  expect(await sent(json('={{ $json.absent }}'))).toEqual({error: 'The JSON body is empty'})
})

test('pasted headers are cleaned, and cannot start another', async () => {
  const pasted = headers(
    ['X-A ', ' north\u200b\r\n'],
    ['X-B', 'a\r\nX-C: b'],
    ['X-D', '東京'],
    ...['Expect', 'Keep-Alive', 'Transfer-Encoding', 'Upgrade'].map((name) => [name, 'x']),
    ['Accept-Encoding', 'gzip, zstd, br'],
  )
  const request = await sent({...pasted, ...fields(['a', '1'])})
  expect(request.headers).toMatchObject({'x-a': 'north', 'x-b': 'aX-C: b', 'accept-encoding': 'gzip, br'})
  expect([`${Buffer.from(request.headers['x-d'], 'latin1')}`, request.text]).toEqual(['東京', '{"a":"1"}'])
  expect(await sent(headers(['X A', '1']))).toEqual({error: '"x a" cannot be the name of a header'})
})
