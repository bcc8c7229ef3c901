// SheetJS has RTF too, but it neither writes nor reads escapes, and so garbles braces and all that is not ASCII.
import {utils, type WorkBook} from '@e965/xlsx'
import iconv from 'iconv-lite'
import {NodeOperationError} from '../../../engine/errors.js'
import type {Grid} from './grid.js'

/** A control word with its number, a run of escaped bytes, an escaped sign, a brace, or text. */
const TOKEN = /\\([a-z]+)(-?\d+)? ?|((?:\\'[\da-f]{2})+)|\\(.)|([{}])|([^\\{}\r\n]+)/gis
/** Groups that hold no text of the document's. */
const HIDDEN = new Set(['*', 'fonttbl', 'colortbl', 'stylesheet', 'info', 'pict', 'header', 'footer', 'footnote'])
const SIGNS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    par: '\n',
    line: '\n',
    '\n': '\n',
    tab: '\t',
    '~': '\u00a0',
    _: '-',
    '\\': '\\',
    '{': '{',
    '}': '}',
  }).concat(
    Object.entries({emdash: '—', endash: '–', lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', bullet: '•'}),
  ),
)

/** The rows of a document's tables, as one sheet. Its prose is left out. */
export function openRtf(file: Buffer): WorkBook {
  const [rows, row]: [string[][], string[]] = [[], []]
  let [cell, codePage, skipped] = ['', 'cp1252', 0]
  let [group, isInTable] = [{isHidden: false, fallbacks: 1}, false]
  const outer: (typeof group)[] = []
  /** A Unicode character is followed by stand-ins for older readers. */
  const write = (bytes: Buffer): void => {
    if (!group.isHidden && isInTable) cell += iconv.decode(bytes.subarray(skipped), codePage)
    skipped = Math.max(0, skipped - bytes.length)
  }
  for (const [, word, number, hex, sign = word, brace, text] of file.toString('latin1').matchAll(TOKEN)) {
    if (brace === '{') outer.push({...group})
    else if (brace) group = outer.pop() ?? group
    else if (text) write(Buffer.from(text, 'latin1'))
    else if (hex) write(Buffer.from(hex.replaceAll("\\'", ''), 'hex'))
    else if (HIDDEN.has(`${sign}`)) group.isHidden = true
    else if (group.isHidden) continue
    else if (word === 'ansicpg' && iconv.encodingExists(`cp${number}`)) codePage = `cp${number}`
    else if (word === 'uc') group.fallbacks = Number(number)
    else if (word === 'trowd' || word === 'intbl') isInTable = true
    else if (word === 'u')
      [cell, skipped] = [isInTable ? cell + String.fromCharCode(Number(number)) : '', group.fallbacks]
    else if (word === 'cell') {
      row.push(cell)
      cell = ''
    } else if (word === 'row') {
      rows.push(row.splice(0))
      isInTable = false
    } else if (isInTable) cell += SIGNS.get(`${sign}`) ?? ''
  }
  if (rows.length === 0) throw new NodeOperationError('The RTF file holds no table')
  return {SheetNames: ['Sheet'], Sheets: {Sheet: utils.aoa_to_sheet(rows.map((cells) => cells.map(typed)))}}
}

/** Text is a number only where that loses nothing. */
function typed(text: string): string | number | boolean | undefined {
  if (text === 'TRUE' || text === 'FALSE') return text === 'TRUE'
  const [, whole, fraction = ''] = /^(-?\d{1,15})(?:\.(\d{1,20}))?$/.exec(text) ?? []
  const shortest = whole + `.${fraction}`.replace(/\.?0*$/, '')
  return whole && `${Number(text)}` === shortest ? Number(text) : text || undefined
}

export function writeRtf(grid: Grid): Buffer {
  const rows = grid.map((cells) => {
    const edges = cells.map((_, column) => `\\cellx${2000 * (column + 1)}`).join('')
    const texts = cells.map(
      (cell) => `\\pard\\intbl ${escaped(typeof cell === 'boolean' ? `${cell}`.toUpperCase() : `${cell ?? ''}`)}\\cell`,
    )
    return `\\trowd${edges}${texts.join('')}\\row\n`
  })
  return Buffer.from(`{\\rtf1\\ansi\n${rows.join('')}}`)
}

function escaped(text: string): string {
  return text
    .replace(/[\\{}]/g, '\\$&')
    .replace(/\r?\n/g, '\\line ')
    .replace(/[^ -~]/g, (character) => `\\u${(character.charCodeAt(0) << 16) >> 16}?`)
}
