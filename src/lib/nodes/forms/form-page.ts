import type {CallerResponse} from '../../engine/host.js'
import type {JsonObject} from '../../support/json.js'
import {type Answer, choicesNamed, lostName, problemWith, selectionRule} from './answers.js'
import type {Field, Form} from './form.js'
import {attributes, cleanMarkup, html, Markup} from './markup.js'
import {pageResponse} from './page.js'
import {type Posting, STAMP_NAME} from './stamp.js'

interface Entry extends Pick<Answer, 'field' | 'values'> {
  readonly problem?: string
  readonly isLost?: boolean
}

/** The form as it is first shown. A query parameter with a field's name or label fills that field in. */
export function blankForm(form: Form, posting: Posting, query: JsonObject): CallerResponse {
  const entries = form.fields.map((field) => blankEntry(field, query))
  return formPage(200, form, posting, entries)
}

/** The form again, with what was typed and what is wrong with it. */
export function rejectedForm(form: Form, posting: Posting, answers: readonly Answer[]): CallerResponse {
  const entries = answers.map((answer) => refilledEntry(answer, problemWith(answer)))
  return formPage(400, form, posting, entries)
}

/** The form as it is now, with the answers that still have a field, and the reason why they must be sent again. */
export function returnedForm(
  form: Form,
  posting: Posting,
  answers: readonly Answer[],
  query: JsonObject,
  reason: string,
): CallerResponse {
  const entries = answers.map((answer) =>
    answer.isSent || answer.wasLost || answer.files.length > 0
      ? refilledEntry(answer, undefined)
      : blankEntry(answer.field, query),
  )
  return formPage(409, form, posting, entries, reason)
}

function blankEntry(field: Field, query: JsonObject): Entry {
  const preset = [query[field.key], query[field.label]].find((value) => typeof value === 'string') ?? field.preset
  if (field.type === 'date') return {field, values: [preset.slice(0, 10)]}
  return {field, values: field.type === 'checkbox' ? choicesNamed(preset, field.choices) : [preset]}
}

function refilledEntry({field, values, files, wasLost}: Answer, problem: string | undefined): Entry {
  // No page can fill these two kinds in again.
  const isLost = files.length > 0 || (field.type === 'password' && values.length > 0) || wasLost
  const reminder = field.type === 'file' ? 'Please attach this again.' : 'Please give this again.'
  return isLost ? {field, values: [], isLost, problem: problem ?? reminder} : {field, values, problem}
}

function formPage(
  status: number,
  {title, description, button, css}: Form,
  posting: Posting,
  entries: readonly Entry[],
  reason?: string,
): CallerResponse {
  const links = entries.flatMap(({field, problem}) =>
    problem ? html`<li><a href="#${field.id}">${field.label}: ${problem}</a></li>` : [],
  )
  const content = html`
${description && html`<div class="description">${new Markup(cleanMarkup(description))}</div>`}
${(reason || links.length > 0) && html`<div class="problems" role="alert" tabindex="-1" autofocus><h2>The form was not sent</h2>${reason && html`<p>${reason}</p>`}${links.length > 0 && html`<ul>${links}</ul>`}</div>`}
<form method="post" action="${posting.action}" enctype="multipart/form-data">
${entries.map(fieldMarkup)}
${entries.map(({field, isLost}) => isLost && html`<input type="hidden" name="${lostName(field.id)}">`)}
${posting.stamp && html`<input type="hidden" name="${STAMP_NAME}" value="${posting.stamp}">`}
<button type="submit">${button}</button>
</form>`
  return pageResponse(status, {title: title || 'Form', css, content})
}

function fieldMarkup(entry: Entry): Markup {
  const {field, values, problem} = entry
  const {id, type} = field
  if (type === 'html') return html`<div class="field">${new Markup(cleanMarkup(field.preset))}</div>`
  if (type === 'hiddenField') return html`<input type="hidden" name="${id}" value="${values[0]}">`
  const hint = [field.isRequired && '(required)', selectionRule(field)].filter(Boolean).join(' ')
  const label = html`${field.label}${hint && html` <small>${hint}</small>`}`
  const message = problem && html`<p class="problem" id="${id}-problem">${problem}</p>`
  const state = attributes({id, 'aria-invalid': problem && 'true', 'aria-describedby': problem && `${id}-problem`})
  if (type === 'checkbox' || type === 'radio') {
    return html`<fieldset class="field"${state}><legend class="label">${label}</legend>${message}${boxes(entry)}</fieldset>`
  }
  const common = html`${state}${attributes({name: id, required: field.isRequired})}`
  return html`<div class="field"><label class="label" for="${id}">${label}</label>${message}${control(field, values[0], common)}</div>`
}

function boxes({field: {id: name, type, choices, isRequired}, values}: Entry): Markup {
  const required = isRequired && type === 'radio'
  const box = (value: string): Markup =>
    html`<label class="choice"><input${attributes({type, name, value, required, checked: values.includes(value)})}>${value}</label>`
  // The hidden input tells an empty list from a field that was not sent.
  return html`${type === 'checkbox' && html`<input type="hidden" name="${name}">`}${choices.map(box)}`
}

function control(field: Field, value: string | undefined, common: Markup): Markup {
  const {type, placeholder} = field
  switch (type) {
    case 'textarea':
      // A parser drops the line break that follows the tag, so one that starts the value survives.
      return html`<textarea rows="4"${common}${attributes({placeholder})}>\n${value}</textarea>`
    case 'dropdown': {
      const option = (choice: string): Markup =>
        html`<option${attributes({value: choice, selected: choice === value})}>${choice}</option>`
      return html`<select${common}><option value="">Choose…</option>${field.choices.map(option)}</select>`
    }
    case 'file':
      return html`<input${common}${attributes({type, multiple: field.takesManyFiles, accept: field.accepts.join(',')})}>`
    default:
      return html`<input${common}${attributes({type, value, placeholder, step: type === 'number' && 'any'})}>`
  }
}
