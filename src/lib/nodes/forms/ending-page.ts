import type {CallerResponse} from '../../engine/host.js'
import type {BinaryData} from '../../workflow/items.js'
import type {Ending} from './ending.js'
import {cleanMarkup, html, Markup} from './markup.js'
import {forwarding, PAGE_HEADERS, pageResponse} from './page.js'

export function endingPage(ending: Ending, linkToFile: (index: number) => string): CallerResponse {
  if (ending.kind === 'redirect') return forwarding(ending.url, ending.css)
  if (ending.kind === 'markup') {
    // The author's own page may run scripts, so it gets a sandbox in place of our policy.
    const {'content-security-policy': _ours, ...headers} = PAGE_HEADERS
    return {status: 200, headers, body: ending.source}
  }
  const {title, message, css, files} = ending
  const links = files.map(
    (file, index) =>
      html`<li><a href="${linkToFile(index)}" download="${nameOf(file)}">Download ${nameOf(file)}</a></li>`,
  )
  const content = html`<div class="description">${new Markup(cleanMarkup(message))}</div>${files.length > 0 && html`<ul>${links}</ul>`}`
  // Without a script, a page can start only one download.
  const head = files.length === 1 ? html`<meta http-equiv="refresh" content="0; url=${linkToFile(0)}">` : undefined
  return pageResponse(200, {title: title || 'Thank you', css, head, content})
}

export function attachment(file: BinaryData): CallerResponse {
  const name = encodeURIComponent(Buffer.from(nameOf(file)).toString()).replace(
    /['()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  )
  const headers = {
    'content-type': file.mimeType,
    'content-disposition': `attachment; filename*=UTF-8''${name}`,
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  }
  return {status: 200, headers, body: file}
}

function nameOf({fileName, fileExtension}: BinaryData): string {
  return fileName || (fileExtension ? `file.${fileExtension}` : 'file')
}
