import escapeHtml from 'lodash-es/escape.js'
import {z} from 'zod'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {Json} from '../../support/json.js'
import {getField} from '../shared/fields.js'
import {flag, text} from '../shared/parameters.js'

export const tableOptions = z.object({
  capitalize: flag(false),
  customStyling: flag(false),
  caption: text(),
  tableAttributes: text(),
  headerAttributes: text(),
  rowAttributes: text(),
  cellAttributes: text(),
})

const CELL_STYLE = 'margin:0; padding:7px 20px 7px 0px; border-bottom:1px solid #eee'
const STYLES = {
  table: 'border-spacing:0; font-family:helvetica,arial,sans-serif',
  thead: `${CELL_STYLE}; text-align:left; color:#888; font-weight:normal`,
  td: CELL_STYLE,
}

/** One table of all items. Their names and values stay text, while the options are the author's own markup. */
export function toHtmlTable({items, parameters}: NodeContext<{options: z.output<typeof tableOptions>}>): NodeResult {
  const {options} = parameters.forItem(0)
  const element = (tag: keyof typeof STYLES, attributes: string, content: string): string =>
    `<${tag} ${options.customStyling ? '' : `style='${STYLES[tag]}'`} ${attributes}>${content}</${tag}>`

  const columns = [...new Set(items.flatMap(({json}) => Object.keys(json)))]
  const headings = columns.map((name) => `<th>${escapeHtml(options.capitalize ? capitalized(name) : name)}</th>`)
  const rows = items.map(({json}, index) => {
    const {rowAttributes, cellAttributes} = parameters.forItem(index).options
    const cells = columns.map((name) => element('td', cellAttributes, cellContent(getField(json, name, false))))
    return `<tr  ${rowAttributes}>${cells.join('')}</tr>`
  })
  const caption = options.caption && `<caption>${options.caption}</caption>`
  const head = element('thead', options.headerAttributes, `<tr>${headings.join('')}</tr>`)
  const table = element('table', options.tableAttributes, `${caption}${head}<tbody>${rows.join('')}</tbody>`)
  return {outputs: [[{json: {table}, pairedItem: pairWithAll([items])}]]}
}

function capitalized(name: string): string {
  const words = name.split('_').filter(Boolean)
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(' ')
}

function cellContent(value: Json | undefined): string {
  if (typeof value === 'boolean') return `<input type="checkbox" ${value ? 'checked="checked"' : ''}/>`
  return escapeHtml(String(value))
}
