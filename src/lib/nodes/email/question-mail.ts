import type {AnswerLink} from '../../engine/answer-links.js'
import type {Question} from '../../workflow/question.js'
import {html, Markup} from '../forms/markup.js'

// Mail programs drop style sheets, so each element carries its own style.
const BUTTON = 'display:inline-block;margin:0 8px 8px 0;padding:12px 24px;border:1px solid #1d4ed8;border-radius:4px'
const LOOKS = {
  primary: `${BUTTON};font-weight:600;text-decoration:none;background:#1d4ed8;color:#fff`,
  secondary: `${BUTTON};font-weight:600;text-decoration:none;background:#fff;color:#1d4ed8`,
}

interface Button {
  readonly label: string
  readonly url: string
  readonly look: keyof typeof LOOKS
}

/** The body of a mail that asks a question, for programs that show HTML and for those that do not. */
export function questionMail(question: Question, links: AnswerLink): {readonly html: string; readonly text: string} {
  const buttons = buttonsOf(question, links)
  const lines = question.message.split(/\r?\n/).map((line) => html`${line}`.source)
  const body = html`<!doctype html>
<html><body style="font:16px/1.5 system-ui,Arial,sans-serif">
<p>${new Markup(lines.join('<br>\n'))}</p>
<p>${buttons.map(({label, url, look}) => html`<a href="${url}" style="${LOOKS[look]}">${label}</a>\n`)}</p>
</body></html>`
  return {
    html: body.source,
    text: [question.message, ...buttons.map(({label, url}) => `${label}: ${url}`)].join('\n\n'),
  }
}

function buttonsOf(question: Question, {approve, decline, page}: AnswerLink): Button[] {
  if (question.kind !== 'approval') return [{label: question.linkLabel, url: page, look: 'primary'}]
  const {approveLabel, declineLabel} = question
  const yes: Button = {label: approveLabel, url: approve, look: 'primary'}
  return declineLabel ? [{label: declineLabel, url: decline, look: 'secondary'}, yes] : [yes]
}
