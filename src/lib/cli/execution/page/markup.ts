import escapeHtml from 'lodash-es/escape.js'

/** Text that is known to be markup. Any other value is escaped on its way into a template. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | undefined | readonly Part[]

export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({raw: literals}, ...parts.map(render)))
}

function render(part: Part): string {
  if (part instanceof Markup) return part.text
  if (Array.isArray(part)) return part.map(render).join('')
  return part === false || part === undefined ? '' : escapeHtml(`${part}`)
}
