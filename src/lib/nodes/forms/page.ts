import type {CallerResponse} from '../../engine/host.js'
import {html, Markup} from './markup.js'

export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  // No script runs on these pages, whatever is on them.
  'content-security-policy':
    "default-src 'none'; style-src 'unsafe-inline' https:; font-src https:; img-src * data:; media-src *; frame-src https:; base-uri 'none'",
  // The address of a Wait's form is its key.
  'referrer-policy': 'no-referrer',
  // A browser that may store a page shows that same one on Back. Otherwise it would fetch another, which would count
  // anew, or show an error of its own in place of the answer to a post.
  'cache-control': 'private, no-cache',
}

const STYLE = `
:root { color-scheme: light dark; --page: #f3f4f6; --card: #fff; --text: #1b1f24; --line: #6b7280; --accent: #1d4ed8; --bad: #b3261e }
@media (prefers-color-scheme: dark) {
  :root { --page: #111418; --card: #1c2128; --text: #e8eaed; --line: #9aa3af; --accent: #93b4ff; --bad: #ffb4ab }
}
* { box-sizing: border-box }
body { margin: 0; padding: 1rem; background: var(--page); color: var(--text); font: 1rem/1.5 system-ui, sans-serif }
main { max-width: 36rem; margin: 1rem auto; padding: 1.5rem; border-radius: .5rem; background: var(--card); overflow-wrap: anywhere }
h1 { margin: 0 0 .5rem; font-size: 1.6rem; line-height: 1.25 }
h2 { margin: .5rem 0 0; font-size: 1.1rem }
a { color: var(--accent) }
img, video, iframe { max-width: 100% }
.description { white-space: pre-line }
.field { min-width: 0; margin: 1.25rem 0; padding: 0; border: 0 }
.label { display: block; margin-bottom: .25rem; padding: 0; font-weight: 600 }
.label small { font-weight: 400 }
.choice { display: flex; gap: .5rem; align-items: center; padding: .25rem 0 }
.choice input { flex: none; width: 1.25rem; height: 1.25rem; margin: 0; accent-color: var(--accent) }
input, select, textarea { width: 100%; padding: .5rem; border: 1px solid var(--line); border-radius: .25rem; background: var(--card); color: inherit; font: inherit }
button { padding: .6rem 1.5rem; border: 0; border-radius: .25rem; background: var(--accent); color: var(--card); font: inherit; font-weight: 600; cursor: pointer }
.buttons { display: flex; flex-wrap: wrap; gap: .75rem }
.secondary { background: none; color: var(--accent); box-shadow: inset 0 0 0 1px }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px }
[aria-invalid] { border-color: var(--bad) }
.problem { margin: 0 0 .25rem; color: var(--bad) }
.problems { margin: 1rem 0; padding: .25rem 1rem; border: 2px solid var(--bad); border-radius: .25rem }
`

interface Page {
  readonly title: string
  readonly content: Markup
  readonly css?: string
  readonly head?: Markup
}

export function pageResponse(status: number, {title, content, css = '', head}: Page): CallerResponse {
  const style = new Markup(STYLE + css.replace(/<\/?style>/gi, '').replaceAll('<', '\\3c '))
  const {source: body} = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${style}</style>${head}
</head>
<body><main><h1>${title}</h1>${content}</main></body>
</html>`
  return {status, headers: PAGE_HEADERS, body, isOwnPage: true}
}

export function notice(status: number, title: string, message: string, css?: string): CallerResponse {
  return pageResponse(status, {title, css, content: html`<p class="description">${message}</p>`})
}

/** Sends a browser on with a GET. A script that posted the form still sees the 200 that n8n gives. */
export function forwarding(url: string, css: string): CallerResponse {
  const head = html`<meta http-equiv="refresh" content="0; url=${url}">`
  return pageResponse(200, {title: 'Thank you', css, head, content: html`<p><a href="${url}">Continue</a></p>`})
}
