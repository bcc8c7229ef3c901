import {strToU8, unzipSync, zipSync} from 'fflate'
import {describe, expect, test} from 'vitest'
import {MAX_UNPACKED_BYTES} from '../../../src/lib/nodes/formats/spreadsheet.js'
import type {JsonObject} from '../../../src/lib/support/json.js'
import type {WorkflowNode} from '../../../src/lib/workflow/definition.js'
import {catalogue, execute, itemsOf, node, workflow} from '../../support/workflows.js'

async function convert(parameters: JsonObject, ...rows: JsonObject[]) {
  const definition = workflow([node('Node', 'convertToFile@1.1', parameters)], ['Start > Node'])
  const file = (await execute(definition, {items: itemsOf(...rows)})).items('Node')[0]?.binary?.data
  return {...file, content: Buffer.from(file?.data ?? '', 'base64')}
}

async function extract(operation: string, content: string | Uint8Array, options: JsonObject = {}) {
  const data = {data: Buffer.from(content).toString('base64'), mimeType: 'text/plain'}
  const definition = workflow([node('Node', 'extractFromFile@1.1', {operation, options})], ['Start > Node'])
  const {json, error} = await execute(definition, {items: [{json: {id: 1}, binary: {data}}]})
  if (error) throw Object.assign(new Error(), error)
  return json('Node')
}

describe('CSV', () => {
  test('is written with a column for every nested value', async () => {
    const file = await convert({options: {delimiter: ';'}}, {a: 'x;y', b: {c: true}}, {d: [1]})
    expect(file).toMatchObject({fileName: 'File.csv', mimeType: 'text/csv'})
    expect(file.content.toString()).toBe('\ufeffa;b.c;d.0\n"x;y";TRUE;\n;;1')
  })

  test.each<[string, JsonObject, JsonObject[]]>([
    ['a,b\r\n\r\n"1\n2",\r\n', {}, [{a: '1\n2'}]],
    ['\ufeffa;b\n1;', {enableBOM: true, delimiter: ';', includeEmptyCells: true}, [{a: '1', b: ''}]],
    ['Report\na,b\n1,2\n3,4', {fromLine: 2, maxRowCount: 1}, [{a: '1', b: '2'}]],
    ['1,,3', {headerRow: false}, [{row: {0: '1', 2: '3'}}]],
    ['a,b\n1\n2,3', {skipRecordsWithErrors: {value: {enabled: true}}}, [{a: '2', b: '3'}]],
  ])('%j is read with %j', async (content, options, rows) => {
    expect(await extract('csv', content, options)).toEqual(rows)
  })

  test('a short row fails with its line, item and parameter', async () => {
    await expect(extract('csv', 'a,b\n1')).rejects.toMatchObject({
      message: expect.stringContaining('line 2'),
      context: {itemIndex: 0, parameter: 'binaryPropertyName'},
    })
  })
})

describe('spreadsheets', () => {
  test.each(['xlsx', 'xls', 'ods', 'html'])('%s keeps its rows, and a formula stays text', async (operation) => {
    const rows = [{name: 'Bø', n: 1.5, ok: true}, {name: '=1+1'}]
    const {content} = await convert({operation, options: {compression: true}}, ...rows)
    expect(await extract(operation, content)).toEqual(rows)
  })

  test.each(['csv', 'xlsx'])('a column called __proto__ stays data in %s', async (operation) => {
    const row = '{"a":"1","__proto__":"x","constructor":"y"}'
    const {content} = await convert({operation}, JSON.parse(row))
    expect(JSON.stringify(await extract(operation, content, {enableBOM: true}))).toBe(`[${row}]`)
  })

  test('a sheet is chosen by name, and a part of it by range', async () => {
    const {content} = await convert({operation: 'xlsx', options: {sheetName: 'Q1'}}, {a: 1, b: 2}, {a: 3, b: 4})
    const options = {sheetName: 'Q1', range: 'B2:B3', headerRow: false}
    expect(await extract('xlsx', content, options)).toEqual([{row: [2]}, {row: [4]}])
    await expect(extract('xlsx', content, {sheetName: 'Q2'})).rejects.toThrow("no sheet 'Q2'. It has: Q1")
  })

  test('an archive that would unpack past the limit is refused', async () => {
    const archive = Buffer.from(zipSync({'xl/workbook.xml': new Uint8Array(1000)}))
    const sizeInDirectory = archive.indexOf('PK\x01\x02') + 24
    archive.writeUInt32LE(MAX_UNPACKED_BYTES + 1, sizeInDirectory)
    await expect(extract('xlsx', archive)).rejects.toThrow('unpacks to more than 256 MiB')
  })

  test('a sheet that claims every cell is refused', async () => {
    const entries = unzipSync((await convert({operation: 'xlsx'}, {a: 1})).content)
    const path = 'xl/worksheets/sheet1.xml'
    entries[path] = strToU8(`${Buffer.from(entries[path] ?? [])}`.replace('A1:A2', 'A1:XFD1048576'))
    await expect(extract('xlsx', zipSync(entries))).rejects.toThrow('Range option')
    expect(await extract('xlsx', zipSync(entries), {range: 'A1:A9'})).toEqual([{a: 1}])
  })
})

test('text is written in the chosen encoding, and read in the likeliest', async () => {
  const text = 'Le café était déjà très célèbre à cette époque'
  const {content} = await convert(
    {operation: 'toText', sourceProperty: 'text', options: {encoding: 'iso88591'}},
    {text},
  )
  expect(content).toEqual(Buffer.from(text, 'latin1'))
  expect(await extract('text', content, {keepSource: 'json'})).toEqual([{id: 1, data: text}])
})

test('JSON is read with or without a byte order mark, and a fault is named', async () => {
  const {content} = await convert({operation: 'toJson', options: {encoding: 'utf8', addBOM: true}}, {a: 1})
  expect(content.toString()).toBe('\ufeff[{"a":1}]')
  expect(await extract('fromJson', content)).toEqual([{data: [{a: 1}]}])
  await expect(extract('fromJson', '{a: 1}')).rejects.toThrow('The file is not JSON')
})

test('a file from base64 is known by its content', async () => {
  const parameters = {operation: 'toBinary', sourceProperty: 'v'}
  expect(await convert(parameters, {v: btoa('%PDF-1.4')})).toMatchObject({fileName: 'file.pdf'})
  expect(await convert(parameters, {v: btoa('hi')})).toMatchObject({fileName: 'file', mimeType: 'text/plain'})
})

test('a PDF gives its text by line', async () => {
  const drawing = 'BT /F 12 Tf 20 200 Td (One) Tj 0 -20 Td (Two) Tj ET'
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>',
    `<</Length ${drawing.length}>>\nstream\n${drawing}\nendstream`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')
  const pdf = `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`
  expect(await extract('pdf', pdf, {joinPages: false})).toMatchObject([{numpages: 1, text: ['One\nTwo']}])
})

test.each([
  ['convertToFile', 'iCal', 'iCalendar files'],
  ['extractFromFile', 'rtf', 'RTF files'],
])('%s declares that it cannot do %s', async (name, operation, what) => {
  const refused = node('Node', name, {operation}) as WorkflowNode
  expect(await (await catalogue.load(refused.type))?.unsupported?.(refused)).toEqual([what])
})
