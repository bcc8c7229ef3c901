import {z} from 'zod'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {flag} from '../shared/parameters.js'
import {type ExtractionStyle, extractHtml, extractionShape} from './html-extract.js'
import {tableOptions, toHtmlTable} from './html-table.js'

/** An export leaves out a template that is still the editor's sample. This page stands in for it. */
const SAMPLE_PAGE = `<!DOCTYPE html>
<html>
<head>
  <meta charset="UTF-8" />
  <title>Sample page</title>
</head>
<body>
  <h1>Sample page</h1>
  <p>This HTML node has no template of its own yet.</p>
</body>
</html>
`

export const html = defineNode({
  type: 'n8n-nodes-base.html',
  versions: [1, 1.1, 1.2],
  translate: (node) =>
    isTemplate(node) ? splitTemplate(String(node.parameters.html ?? SAMPLE_PAGE)) : node.parameters,
  verbatim: ['literals'],
  parameters: z.object({
    operation: z
      .enum(['generateHtmlTemplate', 'extractHtmlContent', 'convertToHtmlTable'])
      .default('generateHtmlTemplate'),
    literals: z.array(z.string()).default([]),
    html: z.array(z.unknown()).default([]),
    ...extractionShape,
    // n8n's editor shows these two as on, but they count only once they have been added to the node.
    options: tableOptions.extend({trimValues: flag(false), cleanUpText: flag(false)}).prefault({}),
  }),
  async run(context) {
    const {operation} = context.parameters.forItem(0)
    if (operation === 'convertToHtmlTable') return toHtmlTable(context)
    if (operation === 'extractHtmlContent') return extractHtml(context, await styleOf(context.node.typeVersion))
    const items = mapItems(context, (_, index) => {
      const {literals, html: values} = context.parameters.forItem(index)
      return {json: {html: String.raw({raw: literals}, ...values)}}
    })
    return {outputs: [items]}
  },
})

function isTemplate({parameters: {operation = 'generateHtmlTemplate'}}: WorkflowNode): boolean {
  return operation === 'generateHtmlTemplate'
}

/** Each `{{ }}` is an expression of its own here, and even null and undefined are spelled out. */
function splitTemplate(template: string): JsonObject {
  const literals: string[] = []
  const expressions: string[] = []
  let from = template.startsWith('=') ? 1 : 0
  for (;;) {
    const open = template.indexOf('{{', from)
    const close = open < 0 ? -1 : template.indexOf('}}', open)
    if (close < 0) return {literals: [...literals, template.slice(from)], html: expressions}
    literals.push(template.slice(from, open))
    from = close + '}}'.length
    expressions.push(`=${template.slice(open, from)}`)
  }
}

async function styleOf(version: number): Promise<ExtractionStyle> {
  if (version < 1.2) return {dotNotation: version > 1, textOf: (selection) => selection.text() || undefined}
  const {convert} = await import('html-to-text')
  return {
    dotNotation: true,
    textOf: (selection, {skipSelectors}) =>
      convert(selection.html() ?? '', {selectors: skipSelectors.map((selector) => ({selector, format: 'skip'}))}),
  }
}
