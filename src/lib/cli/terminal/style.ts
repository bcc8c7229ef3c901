import {Chalk} from 'chalk'
import stringWidth from 'string-width'
import {escapeControls} from '../../support/log.js'

/** Node's own verdict on the terminal, which honours `NO_COLOR` and `TERM=dumb`. */
export const style = new Chalk({level: process.stdout.isTTY && process.stdout.hasColors() ? 1 : 0})

/** Text from a workflow, a file or a server, made harmless and cut to `maxLength` characters. */
export function plain(text: unknown, maxLength = Number.POSITIVE_INFINITY): string {
  const whole = `${text}`
  if (whole.length <= maxLength) return escapeControls(whole)
  return `${escapeControls(whole.slice(0, maxLength - 1).replace(/\p{Cs}$/u, ''))}…`
}

const COLOURS = {
  success: 'green',
  error: 'red',
  crashed: 'red',
  canceled: 'gray',
  waiting: 'yellow',
  running: 'cyan',
  new: 'blue',
} as const

export function byStatus(status: keyof typeof COLOURS, text: string = status): string {
  return style[COLOURS[status] ?? 'reset'](text)
}

/** Lines up cells, which may be coloured. The columns in `right` are aligned to the right. */
export function columns(rows: readonly (readonly string[])[], right: readonly number[] = []): string[] {
  const widths: number[] = []
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell))
  const pad = (cell: string, at: number): string => {
    const space = ' '.repeat((widths[at] ?? 0) - stringWidth(cell))
    return right.includes(at) ? space + cell : cell + space
  }
  return rows.map((row) =>
    row
      .map(pad)
      .filter((_, at) => widths[at])
      .join('  ')
      .trimEnd(),
  )
}

export function table(head: readonly string[], rows: readonly (readonly string[])[], right?: number[]): string[] {
  return columns([head.map((title) => style.dim(title)), ...rows], right)
}
