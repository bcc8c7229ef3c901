import fc from 'fast-check'
import iconv from 'iconv-lite'
import {describe, expect, test} from 'vitest'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {convert, extract} from './file-nodes.js'

const skipping = {skipRecordsWithErrors: {value: {enabled: true}}}

describe('reading', () => {
  const clean = 'part,price\nØ ring,"1,20"\n"a;b",3\n'
  const rows = [
    {part: 'Ø ring', price: '1,20'},
    {part: 'a;b', price: '3'},
  ]
  const semicolons = 'part;price\nØ ring;1,20\n"a;b";3\n'
  const tabs = 'part\tprice\r\nØ ring\t1,20\r\na;b\t3'

  test.each<[string, string | Buffer]>([
    ['a byte order mark before a quote', `\ufeff${clean.replace('part', '"part"')}`],
    ['semicolons and decimal commas', semicolons],
    ['tabs', tabs],
    ['bars', tabs.replaceAll('\t', '|')],
    ['a sep= line', `\ufeffsep=^\r\n${tabs.replaceAll('\t', '^')}`],
    ['a quoted sep= line', `"sep=;"\n${semicolons}`],
    ['carriage returns alone', clean.replaceAll('\n', '\r')],
    ['mixed line ends', 'part,price\rØ ring,"1,20"\r\n"a;b",3\n'],
    ['blank rows', `\n;\n \n${semicolons.replace('\n', '\n;;;\n\t\n')};\n`],
    ...['utf16le', 'utf16be'].flatMap((encoding): [string, Buffer][] => [
      [encoding, iconv.encode(tabs, encoding, {addBOM: true})],
      [`${encoding} with no mark`, iconv.encode(tabs, encoding)],
    ]),
  ])('a file with %s gives the rows of a clean one', async (_, content) => {
    expect(await extract('csv', content)).toEqual(rows)
  })

  test.each<[string, JsonObject, JsonObject[]]>([
    ['a,b\r\n\r\n"1\n2",\r\n', {}, [{a: '1\n2'}]],
    ['a;b\n1;', {includeEmptyCells: true}, [{a: '1', b: ''}]],
    ['a;b\n1;2', {delimiter: ','}, [{'a;b': '1;2'}]],
    ['a\tb\n1\t2', {delimiter: '\\t'}, [{a: '1', b: '2'}]],
    ['\ufeffa\n1', {enableBOM: false}, [{'\ufeffa': '1'}]],
    ['to do\nwash; dry\ncut; fold', {}, [{'to do': 'wash; dry'}, {'to do': 'cut; fold'}]],
    ['"a;b"\n"1;2"', {}, [{'a;b': '1;2'}]],
    ['a;b;net, EUR\n1;2;3,5', {}, [{a: '1', b: '2', 'net, EUR': '3,5'}]],
    ['a,a,a_1,a\n1,2,3,4', {}, [{a: '1', a_2: '2', a_1: '3', a_3: '4'}]],
    [',a\n0,x', {}, [{'': '0', a: 'x'}]],
    ['a,,b,,c\n1,2,3,4,5', {}, [{a: '1', '': '2', b: '3', _1: '4', c: '5'}]],
    ['a,\n1,2', {fromLine: 1}, [{a: '1', '': '2'}]],
    ['Report\na;b\n;\n1;2\n3', {fromLine: 2, maxRowCount: 1}, [{a: '1', b: '2'}]],
    ['"Parts";May\r\nof 5" and up\r\na,b\r\n1,2', {fromLine: 3}, [{a: '1', b: '2'}]],
    ['a,b\n1,2', {fromLine: 9}, []],
    ['1,,3', {headerRow: false}, [{row: {0: '1', 2: '3'}}]],
    ['a,b\n1\n \n2,3\n4,5', {...skipping, maxRowCount: 1}, [{a: '2', b: '3'}]],
    ['', {}, []],
  ])('%j is read with %j', async (content, options, rows) => {
    expect(await extract('csv', content, options)).toEqual(rows)
  })

  test.each<[string, JsonObject, string]>([
    ['Parts\na,b\n1,2', {}, 'Starting Line'],
    ['Parts\na,b\n1,2', skipping, 'Starting Line'],
    ['Parts,\na,b\n1,2', {}, 'Starting Line'],
    ['Parts;May;;\n;;;\na;b;c;d\n1;2;3;4', {}, 'Starting Line'],
    ['Parts\nas of May\n\na\tb\n1\t2', {}, 'Starting Line'],
    ['Parts, May\na;b;c\n1;2;3', {}, 'Starting Line'],
    ['Parts\na;b\n1;2\n3;4\nEnd of report', {}, 'Starting Line'],
    ['Parts\na,b\n1,2\n3', {fromLine: 2}, 'line 4'],
    ['a,b;c\n1,2;3', {}, 'Delimiter'],
    ['Part, size;Price, EUR\nNail, long;1,50', {}, 'Delimiter'],
    ['1,5;2,5\n3,5;4,5', {headerRow: false}, 'Delimiter'],
    ['a,b\n5" nail,2', {}, 'Preserve Quotes'],
    ['a,b"\n1,2\n3,4', skipping, 'Preserve Quotes'],
  ])('%j with %j is in doubt, and the failure names %s', async (content, options, option) => {
    await expect(extract('csv', content, options)).rejects.toThrow(option)
  })

  test.each<[string, JsonObject, string]>([
    ['a,b\n1,2', {}, '\ufeffa'],
    ['a,b\n1,2', {enableBOM: true}, 'a'],
    ['a;b\n1;2', {}, 'a'],
    ['"a",b\n1,2', {}, 'a'],
  ])('after a byte order mark, version 1 reads %j with %j as starting with %j', async (content, options, name) => {
    expect(await extract('csv', `\ufeff${content}`, options, 1)).toEqual([{[name]: '1', b: '2'}])
  })

  test('bytes that are not UTF-8 need an encoding, and latin1 is windows-1252', async () => {
    const content = iconv.encode('a\n“5 €”', 'windows1252')
    await expect(extract('csv', content)).rejects.toThrow('Encoding option')
    expect(await extract('csv', content, {encoding: 'latin1'})).toEqual([{a: '“5 €”'}])
  })

  test('UTF-16 with no mark and no Latin start needs an encoding', async () => {
    const content = iconv.encode('Имя,Цена\nгвоздь,1', 'utf16le')
    await expect(extract('csv', content)).rejects.toThrow('Encoding option')
    expect(await extract('csv', content, {encoding: 'utf16le'})).toEqual([{Имя: 'гвоздь', Цена: '1'}])
  })

  test('a short row fails with its line, item and parameter', async () => {
    await expect(extract('csv', 'a,b\n1')).rejects.toMatchObject({
      message: expect.stringContaining('line 2'),
      context: {itemIndex: 0, parameter: 'binaryPropertyName'},
    })
  })
})

describe('writing', () => {
  test('there is a column for every nested value', async () => {
    const file = await convert({options: {delimiter: ';'}}, {a: 'x;y', b: {c: true}}, {d: [1]})
    expect(file).toMatchObject({fileName: 'File.csv', mimeType: 'text/csv'})
    expect(file.content.toString()).toBe('\ufeffa;b.c;d.0\n"x;y";TRUE;\n;;1')
  })

  const cellOf = async (value: Json) =>
    (await convert({options: {headerRow: false}}, {value})).content.toString().slice(1)

  test.each([9_780_306_406_157, -0.000_123_456_789_012, '-5', '-1.5e3', '-$4.20', '+44 (0)20 7946-0000', '-', 'a=b'])(
    '%j stays as it is',
    async (value) => expect(await cellOf(value)).toBe(String(value)),
  )

  test.each(['=A1', '+SUM(A1)', '-2+3', '+1+1', '@A1', '\t1', ' =A1', "-1+cmd|'x'!A0"])(
    '%j stays text',
    async (value) => {
      expect(await cellOf(value)).toBe(`'${value}`)
    },
  )

  test('no heading, line end or other delimiter starts a formula', async () => {
    const {content} = await convert({}, {'=a': '\r=1', b: 'x\r=1', c: 'x;=1'})
    expect(content.toString()).toBe(`\ufeff'=a,b,c\n"'\r=1","x\r=1","x;=1"`)
  })

  test('what is written is read back with no option set', async () => {
    const cell = fc.string({unit: fc.constantFrom(...'a1é ,;|\t"\r\n')}).map((text) => `x${text}`)
    const table = fc.array(fc.record({a: cell, b: cell}, {noNullPrototype: true}), {minLength: 1})
    const comesBack = fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), async (rows, delimiter) => {
      expect(await extract('csv', (await convert({options: {delimiter}}, ...rows)).content)).toEqual(rows)
    })
    await fc.assert(comesBack, {seed: 1, numRuns: 100})
  })
})

test.each([
  ['a title that fills most of the columns', 'Account:;12345;\n;;\nDate;Text;Amount\n1;2;3', {}, 'Starting Line'],
  [
    'a quote that would swallow the rest, even where rows may be skipped',
    'a;b\n1;"x\n2;3',
    skipping,
    'Quote Not Closed',
  ],
])('%s is refused', async (_, file, options, message) => {
  await expect(extract('csv', file, options)).rejects.toThrow(message)
})
