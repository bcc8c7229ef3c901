import iconv from 'iconv-lite'
import {expect, test} from 'vitest'
import {convert, extract} from './file-nodes.js'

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

test('a data URL gives its content and its type', async () => {
  const file = await convert(
    {operation: 'toBinary', sourceProperty: 'v'},
    {v: 'data:text/csv;charset=utf-8;base64,YSxi'},
  )
  expect(file).toMatchObject({fileName: 'file.csv', mimeType: 'text/csv', content: Buffer.from('a,b')})
})

test.each([
  ['<?xml version="1.0" encoding="ISO-8859-2"?><a>Łódź</a>', 'iso88592', {}],
  ['plain', 'utf16le', {}],
  ['5 €', 'windows1252', {encoding: 'iso88591'}],
  ['\x81', 'latin1', {encoding: 'iso88591'}],
])('%j in %s is read with %j', async (text, encoding, options) => {
  expect(await extract('text', iconv.encode(text, encoding), options)).toEqual([{data: text}])
})

function pdfOf(drawing: string, font: string): string {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>',
    `<</Length ${drawing.length}>>\nstream\n${drawing}\nendstream`,
    `<</Type/Font${font}>>`,
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')
  return `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`
}

test('a PDF gives its text by line', async () => {
  const pdf = pdfOf('BT /F 12 Tf 20 200 Td (One) Tj 0 -20 Td (Two) Tj ET', '/Subtype/Type1/BaseFont/Helvetica')
  expect(await extract('pdf', pdf, {joinPages: false})).toMatchObject([{numpages: 1, text: ['One\nTwo']}])
})

test.each([
  ['請求書', 'shiftjis', '90ms-RKSJ-H', 'Japan1'],
  ['收據', 'big5', 'ETen-B5-H', 'CNS1'],
  ['영수증', 'utf16be', 'UniKS-UCS2-H', 'Korea1'],
])('a PDF gives %s from a font that it does not embed', async (text, encoding, map, ordering) => {
  const glyphs = `/Subtype/CIDFontType0/BaseFont/X/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 1>>`
  const font = `/Subtype/Type0/BaseFont/X/Encoding/${map}/DescendantFonts[<<${glyphs}/FontDescriptor<</FontName/X>>>>]`
  const pdf = pdfOf(`BT /F 12 Tf 20 200 Td <${iconv.encode(text, encoding).toString('hex')}> Tj ET`, font)
  expect(await extract('pdf', pdf)).toMatchObject([{text}])
})
