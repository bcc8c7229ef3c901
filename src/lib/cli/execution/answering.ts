import type {QuestionRecord} from '../../http/api/question.js'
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
  const answers: [string, Json][] = []
  for (const field of fields) {
    if (field.type !== 'hiddenField' && field.type !== 'file') answers.push([field.name, await askFor(field)])
  }
  return Object.fromEntries(answers)
}

function askFor({label, type, isRequired, choices: listed, preset}: Field): Promise<Json> {
  const message = plain(label)
  const choices = listed.map((value) => ({name: plain(value), value}))
  if (type === 'checkbox') return ask({type: 'checkbox', message, choices, required: isRequired})
  if (type === 'dropdown' || type === 'radio') {
    return ask({type: 'select', message, choices: isRequired ? choices : [{name: '(none)', value: ''}, ...choices]})
  }
  const validate = (text: string): true | string => !isRequired || text.trim() !== '' || 'This field is required.'
  if (type === 'password') return ask({type, message, validate})
  return ask({type: 'input', message, validate, default: plain(preset) || undefined})
}
