import type {QuestionRecord} from '../../http/api/question.js'
import type {Rules} from '../../nodes/forms/answers.js'
import {BatonError} from '../../support/errors.js'
import type {Json, JsonObject} from '../../support/json.js'
import {ask} from '../terminal/prompts.js'
import {plain} from '../terminal/style.js'

type Field = QuestionRecord['fields'][number]

/** The flags with which `resume` answers this question. */
export function answerFlags({kind}: QuestionRecord): string {
  if (kind === 'approval') return '--approve or --decline'
  return `--input '${kind === 'text' ? '{"text": "…"}' : '{"FIELD": "…"}'}'`
}

/** Puts the question to whoever is at the terminal, and gives the input that answers it. */
export async function askForAnswer({kind, fields}: QuestionRecord): Promise<JsonObject> {
  if (kind === 'approval') {
    // Decline comes first, so that a stray Enter approves nothing.
    const choices = [
      {name: 'Decline', value: false},
      {name: 'Approve', value: true},
    ]
    return {approved: await ask<boolean>({type: 'select', message: 'Your answer', choices})}
  }
  const upload = fields.find(({type, isRequired}) => type === 'file' && isRequired)
  if (upload) {
    const message = `"${upload.name}" needs a file, which only the page can send. \`baton inspect-execution\` shows its address.`
    throw new BatonError('usage', 'wrong-answer', message)
  }
  const answers: [string, Json][] = []
  for (const field of fields) {
    if (field.type !== 'hiddenField' && field.type !== 'file') answers.push([field.name, await askFor(field)])
  }
  return Object.fromEntries(answers)
}

async function askFor(field: Field): Promise<Json> {
  const {label, type, isRequired, choices: listed, preset, minSelections, maxSelections} = field
  const {choicesNamed, problemWithValues, valuesIn} = await import('../../nodes/forms/answers.js')
  const selections = {min: minSelections, max: maxSelections ?? Number.POSITIVE_INFINITY}
  const rules = {type: type as Rules['type'], isRequired, choices: listed, selections}
  const check = (texts: string[]): true | string => problemWithValues(rules, valuesIn(texts, rules)) ?? true
  const message = plain(label)
  const choices = listed.map((value) => ({name: plain(value), value}))
  if (type === 'checkbox') {
    const ticked = choicesNamed(preset, listed)
    const boxes = choices.map((choice) => ({...choice, checked: ticked.includes(choice.value)}))
    const validate = (chosen: readonly {value: string}[]): true | string => check(chosen.map(({value}) => value))
    return ask({type, message, choices: boxes, validate})
  }
  if (type === 'dropdown' || type === 'radio') {
    const offered = isRequired ? choices : [{name: '(none)', value: ''}, ...choices]
    return ask({type: 'select', message, choices: offered, default: preset})
  }
  const validate = (text: string): true | string => check([text])
  if (type === 'password') return ask({type, message, validate})
  return ask({
    type: 'input',
    message,
    validate,
    default: plain(type === 'date' ? preset.slice(0, 10) : preset) || undefined,
  })
}
