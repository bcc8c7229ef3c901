import {createRequire} from 'node:module'
import escapeHtml from 'lodash-es/escape.js'

const require = createRequire(import.meta.url)

/** HTML that is safe to put into a page as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | false | undefined | readonly Content[]

/** A template tag that escapes every value, except one that is already `Markup`. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({raw: parts}, ...values.map(render)))
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source
  if (!content) return ''
  return typeof content === 'string' ? escapeHtml(content) : content.map(render).join('')
}

/** An attribute that is `false`, empty or `undefined` is left out. */
export function attributes(given: Readonly<Record<string, string | boolean | undefined>>): Markup {
  return html`${Object.entries(given).map(([name, value]) => value && html` ${name}${value !== true && html`="${value}"`}`)}`
}

/** Keeps the formatting, links and media of an author's HTML, and drops scripts, styles and controls. */
export function cleanMarkup(source: string): string {
  if (!/[<>&]/.test(source)) return source
  const sanitize = require('sanitize-html') as typeof import('sanitize-html')
  const {allowedTags, allowedAttributes} = sanitize.defaults
  const media = ['src', 'type', 'title', 'width', 'height', 'controls', 'poster', 'allowfullscreen']
  return sanitize(source, {
    allowedTags: [...allowedTags, 'img', 'video', 'source', 'iframe'],
    allowedAttributes: {...allowedAttributes, video: media, source: media, iframe: media},
    allowedSchemesByTag: {img: ['http', 'https', 'data'], iframe: ['https']},
    allowIframeRelativeUrls: false,
  })
}
