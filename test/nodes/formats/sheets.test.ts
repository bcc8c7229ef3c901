import {utils, write} from '@e965/xlsx'
import {strToU8, unzipSync, zipSync} from 'fflate'
import iconv from 'iconv-lite'
import {describe, expect, test} from 'vitest'
import {MAX_UNPACKED_BYTES} from '../../../src/lib/nodes/formats/tables/containers.js'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {convert, extract} from './file-nodes.js'

function workbookOf(rows: unknown[][]): Buffer {
  return write(utils.book_new(utils.aoa_to_sheet(rows)), {bookType: 'xlsx', type: 'buffer'})
}

function withSheetEdited(workbook: Buffer, from: string, to: string): Uint8Array {
  const entries = unzipSync(workbook)
  const path = 'xl/worksheets/sheet1.xml'
  return zipSync({...entries, [path]: strToU8(`${Buffer.from(entries[path] ?? [])}`.replace(from, to))})
}

describe('spreadsheets', () => {
  test.each(['xlsx', 'xls', 'ods', 'html'])('%s keeps its rows, and a formula stays text', async (operation) => {
    const rows = [{name: 'Bø', n: 1.5, ok: true}, {name: '=1+1'}]
    const {content} = await convert({operation, options: {compression: true}}, ...rows)
    expect(await extract(operation, content)).toEqual(rows)
  })

  test.each(['csv', 'xlsx'])('a column called __proto__ stays data in %s', async (operation) => {
    const row = '{"a":"1","__proto__":"x","constructor":"y"}'
    const {content} = await convert({operation}, JSON.parse(row))
    expect(JSON.stringify(await extract(operation, content))).toBe(`[${row}]`)
  })

  test('a sheet is chosen by name, and a part of it by range', async () => {
    const {content} = await convert({operation: 'xlsx', options: {sheetName: 'Q1'}}, {a: 1, b: 2}, {a: 3, b: 4})
    const options = {sheetName: 'Q1', range: 'B2:B3', headerRow: false}
    expect(await extract('xlsx', content, options)).toEqual([{row: [2]}, {row: [4]}])
    await expect(extract('xlsx', content, {sheetName: 'Q2'})).rejects.toThrow("no sheet 'Q2'. It has: Q1")
  })

  test('an archive that would unpack past the limit is refused', async () => {
    const archive = Buffer.from(zipSync({'xl/workbook.xml': new Uint8Array(1000)}, {level: 0}))
    const sizeInDirectory = archive.indexOf('PK\x01\x02') + 24
    archive.writeUInt32LE(MAX_UNPACKED_BYTES + 1, sizeInDirectory)
    await expect(extract('xlsx', archive)).rejects.toThrow('unpacks to more than 256 MiB')
  })

  test('a sheet that claims every cell is refused', async () => {
    const workbook = withSheetEdited(workbookOf([['a'], [1]]), 'A1:A2', 'A1:XFD1048576')
    await expect(extract('xlsx', workbook)).rejects.toThrow('Range option')
    expect(await extract('xlsx', workbook, {range: 'A1:A9'})).toEqual([{a: 1}])
  })

  test('a sheet that claims too few cells gives them all', async () => {
    expect(await extract('xlsx', withSheetEdited(workbookOf([['a'], [1]]), 'A1:A2', 'A1'))).toEqual([{a: 1}])
  })

  test('blank rows are passed over, and no column is lost', async () => {
    const workbook = workbookOf([[], [' '], [null, 'a', 'a'], [1, 2, 3], ['', ' ']])
    expect(await extract('xlsx', workbook)).toEqual([{__EMPTY: 1, a: 2, a_1: 3}])
  })

  test.each(['2', 'A3:B4', 'a3:b', 'A3'])('a title is in doubt until the range is %s', async (range) => {
    const workbook = workbookOf([['Parts'], [], ['a', 'b'], [1, 2]])
    await expect(extract('xlsx', workbook)).rejects.toThrow(/Row 1 .* title.* Range option/)
    expect(await extract('xlsx', workbook, {range})).toEqual([{a: 1, b: 2}])
  })

  test('a heading that is a long number keeps its digits', async () => {
    expect(await extract('xlsx', workbookOf([[9_780_306_406_157], [1]]))).toEqual([{9780306406157: 1}])
  })

  test('an archive that keeps a size in a ZIP64 field is read', async () => {
    const parts = Object.entries(unzipSync(workbookOf([['a'], [1]]))).map(([name, content]) => {
      const size = new Uint8Array(BigUint64Array.of(BigInt(content.length)).buffer)
      return [name, [content, {extra: {2: size}}]]
    })
    const archive = Buffer.from(zipSync(Object.fromEntries(parts)))
    const entry = archive.lastIndexOf('PK\x01\x02')
    archive.writeUInt32LE(0xffff_ffff, entry + 24)
    // fflate will not write the field under its true id.
    archive.writeUInt16LE(1, entry + 46 + archive.readUInt16LE(entry + 28))
    expect(await extract('xlsx', archive)).toEqual([{a: 1}])
  })

  test('a workbook that counts days from 1904 gives the dates of any other', async () => {
    const row = [{t: 'n', v: 43_890, z: 'yyyy-mm-dd'}, {t: 'n', v: 1.5, z: '[h]:mm'}, 43_890]
    const book = {...utils.book_new(utils.aoa_to_sheet([row])), Workbook: {WBProps: {date1904: true}}}
    const workbook = write(book, {bookType: 'xlsx', type: 'buffer'})
    expect(await extract('xlsx', workbook, {headerRow: false})).toEqual([{row: [45_352, 1.5, 43_890]}])
  })

  test('a range that names no cells is refused', async () => {
    await expect(extract('xlsx', workbookOf([['a'], [1]]), {range: 'Totals'})).rejects.toThrow("The Range 'Totals'")
  })

  test.each([
    [1253, 'Αθήνα'],
    [932, '東京'],
  ])('an old XLS file is read in code page %i', async (codePage, text) => {
    const words = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer)
    const record = (type: number, body: Buffer) => Buffer.concat([words(type, body.length), body])
    const bytes = iconv.encode(text, `cp${codePage}`)
    const file = Buffer.concat([
      record(0x409, words(0, 0x10, 0)),
      record(0x42, words(codePage)),
      record(0x200, words(0, 1, 0, 1, 0)),
      record(0x204, Buffer.concat([words(0, 0, 0, bytes.length), bytes])),
      record(0x0a, words()),
    ])
    expect(await extract('xls', file, {headerRow: false})).toEqual([{row: [text]}])
  })

  test('XLS keeps a long text', async () => {
    const row = {a: 'é'.repeat(4110)}
    expect(await extract('xls', (await convert({operation: 'xls'}, row)).content)).toEqual([row])
  })

  test.each<[string, JsonObject]>([
    ['4110 characters', {a: 'x'.repeat(4111)}],
    ['256 columns', {a: Array(257).fill(1)}],
  ])('XLS refuses more than %s', async (limit, row) => {
    await expect(convert({operation: 'xls'}, row)).rejects.toThrow(limit)
  })
})

describe('a damaged workbook is refused', () => {
  test('when it is cut short', async () => {
    await expect(extract('xlsx', workbookOf([['a']]).subarray(0, 999))).rejects.toThrow('cannot be read')
  })

  test('when a cell has changed', async () => {
    const workbook = workbookOf([['a'], [1234]])
    workbook.write('9', workbook.indexOf('1234</v>'))
    await expect(extract('xlsx', workbook)).rejects.toThrow("sheet1.xml' is damaged")
  })

  test('when its directory runs in a circle', async () => {
    const {content} = await convert({operation: 'xls'}, {a: 1})
    const directory = (content.readUInt32LE(48) + 1) * 512
    const leftNeighbourOfThirdEntry = directory + 2 * 128 + 68
    content.writeUInt32LE(1, leftNeighbourOfThirdEntry)
    await expect(extract('xls', content)).rejects.toThrow('directory is damaged')
  })
})

describe('a page', () => {
  test('is written with its text escaped and every digit', async () => {
    const page = `${(await convert({operation: 'html'}, {'<i>': '"><b>&', n: 9_780_306_406_157})).content}`
    expect(page).not.toMatch(/<[ib]>/)
    expect(page).toContain('>&quot;&gt;&lt;b&gt;&amp;</td>')
    expect(page).toContain('>9780306406157</td>')
  })

  test('is read back with the brackets and line breaks that its attributes repeat', async () => {
    const rows = [{'a > b': '<b>x</b>', note: 'one\ntwo'}]
    expect(await extract('html', (await convert({operation: 'html'}, ...rows)).content)).toEqual(rows)
  })

  test('is read with its charset and entities, and no number is changed', async () => {
    const cells = ['Łódź &eacute;&#39;', '12,50', '007', '1,200'].map((cell) => `<td>${cell}`).join('')
    const page = iconv.encode(`<meta charset="iso-8859-2"><table><tr>${cells}</table>`, 'iso88592')
    expect(await extract('html', page, {headerRow: false})).toEqual([{row: ["Łódź é'", '12,50', '007', 1200]}])
  })
})
