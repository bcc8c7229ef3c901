import {describe, expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, itemsOf, node, runNode, workflow} from '../../helpers/workflows.js'

describe('HTML', () => {
  const data = '<p> Go <a href="/a">here</a>\n<i>now</i></p><a>there</a><input value=" v ">'

  test.each<[string, JsonObject, JsonObject, unknown]>([
    ['htmlExtract', {cssSelector: 'p'}, {}, 'Go here\nnow'],
    ['html@1.1', {cssSelector: 'p'}, {}, ' Go here\nnow'],
    ['html@1.1', {cssSelector: 'p'}, {cleanUpText: true}, 'Go herenow'],
    ['html@1.2', {cssSelector: 'p', skipSelectors: 'i'}, {}, 'Go here [/a]'],
    ['html@1.2', {cssSelector: 'a', returnValue: 'attribute', attribute: 'href', returnArray: true}, {}, ['/a', null]],
    ['html@1.2', {cssSelector: 'i', returnValue: 'html'}, {}, 'now'],
    ['html@1.2', {cssSelector: 'input', returnValue: 'value'}, {trimValues: true}, 'v'],
  ])('%s extracts %j with %j', async (type, wanted, options, found) => {
    const parameters = {operation: 'extractHtmlContent', extractionValues: {values: [{key: 'found', ...wanted}]}}
    expect(await runNode(type, {...parameters, options}, [{data}])).toEqual([[{found}]])
  })

  test('a template evaluates its own expressions, but none in the data', async () => {
    const filled = await runNode('html@1.2', {html: '{{ $json.a }}={{ $json.b }}'}, [{a: '{{ 1 + 1 }}', b: null}])
    expect(filled).toEqual([[{html: '{{ 1 + 1 }}=null'}]])
  })

  test("a template that was left at the editor's sample gives a page", async () => {
    expect(await runNode('html@1.2', {}, [{}])).toEqual([[{html: expect.stringContaining('<h1>Sample page</h1>')}]])
  })

  test("a table's names and values stay text, and its caption is markup", async () => {
    const parameters = {operation: 'convertToHtmlTable', options: {customStyling: true, caption: '<b>c</b>'}}
    const [[result] = []] = await runNode('html@1.2', parameters, [{'<i>': ['<u>&']}])
    expect(result?.table).toContain('<caption><b>c</b></caption>')
    expect(result?.table).toContain('<th>&lt;i&gt;</th>')
    expect(result?.table).toContain('<td  >&lt;u&gt;&amp;</td>')
  })

  test('a table has a column for every field', async () => {
    const options = {customStyling: true, capitalize: true, rowAttributes: '=id="{{ $itemIndex }}"'}
    const [[result] = []] = await runNode('html@1.2', {operation: 'convertToHtmlTable', options}, [{a_b: 1}, {c: true}])
    expect(result?.table).toContain('<tr><th>A B</th><th>C</th></tr>')
    expect(result?.table).toContain('<tr  id="1"><td  >undefined</td><td  ><input type="checkbox" checked="checked"/>')
  })
})

describe('XML', () => {
  test('becomes JSON and XML again', async () => {
    const data = '<a id="1">\n  <b>x</b>\n  <b>&amp;</b>\n</a>'
    expect(await runNode('xml', {}, [{data}])).toEqual([[{a: {id: '1', b: ['x', '&']}}]])
    const [parsed = []] = await runNode('xml', {options: {mergeAttrs: false}}, [{data}])
    expect(await runNode('xml', {mode: 'jsonToxml', options: {headless: true}}, parsed)).toEqual([[{data}]])
  })

  test('an item that fails becomes an error item when the node continues', async () => {
    const xml = {...node('Node', 'xml'), onError: 'continueRegularOutput' as const}
    const {json} = await execute(workflow([xml], ['Start > Node']), {items: itemsOf({data: '<a>'}, {data: '<a>1</a>'})})
    expect(json('Node')).toEqual([{error: expect.stringContaining('Unclosed')}, {a: '1'}])
  })

  test('an element called __proto__ stays data', async () => {
    const parsed = await runNode('xml', {}, [{data: '<a><__proto__ b="1"/></a>'}])
    expect(parsed).toEqual([[{a: {sanitized___proto__: {b: '1'}}}]])
  })

  test('a declared entity is refused, not expanded', async () => {
    const data = '<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><a>&y;</a>'
    await expect(runNode('xml', {}, [{data: '<a/>'}, {data}])).rejects.toMatchObject({
      message: expect.stringContaining('Invalid character entity'),
      context: {itemIndex: 1, parameter: 'dataPropertyName'},
    })
  })
})

test.each<[JsonObject, string]>([
  [{mode: 'markdownToHtml', markdown: '# A b'}, '<h1 id="ab">A b</h1>'],
  [{mode: 'markdownToHtml', markdown: '~~a~~', options: {strikethrough: true}}, '<p><del>a</del></p>'],
  [{html: '<ul><li><b>a</b><ul><li>b</li></ul></li></ul>', options: {bulletMarker: '-'}}, '- **a**  \n   - b'],
  [{html: '<p>(a+)+</p>', options: {textReplace: {values: [{pattern: '(a+)+', replacement: 'b'}]}}}, 'b'],
  [{html: '<p>a<span>b</span></p>', options: {ignore: 'span'}}, 'a'],
])('Markdown makes of %j %j', async (parameters, text) => {
  const result = await runNode('markdown', {...parameters, destinationKey: 'out.text'}, [{id: 1}])
  expect(result).toEqual([[{id: 1, out: {text}}]])
})
