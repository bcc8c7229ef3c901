import {BatonError} from '../../support/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {type Answer, problemWith, valuesIn} from './answers.js'
import type {Field, Form} from './form.js'

/** An operator's input to a form, by field name. It is checked as the page checks a post. */
export function typedAnswers(input: readonly JsonObject[], {fields}: Form): Answer[] {
  const given = soleAnswer(input)
  const names = fields.flatMap(({type, key}) => (type === 'html' ? [] : key))
  const stranger = Object.keys(given).find((name) => !names.includes(name))
  if (stranger !== undefined) {
    const known = names.map((name) => `"${name}"`).join(', ') || 'none'
    throw wrongAnswer(`The form has no field "${stranger}". It has ${known}.`)
  }
  const answers = fields.map((field) => answerTo(field, given))
  const problems = answers.flatMap((answer) => {
    const problem = problemWith(answer)
    return problem ? `"${answer.field.key}": ${problem}` : []
  })
  if (problems.length > 0) throw wrongAnswer(problems.join(' '))
  return answers
}

export function soleAnswer([given, ...others]: readonly JsonObject[]): JsonObject {
  if (!given || others.length > 0) throw wrongAnswer('Give one answer, as one object.')
  return given
}

export function wrongAnswer(message: string): BatonError {
  return new BatonError('usage', 'wrong-answer', message)
}

function answerTo(field: Field, given: JsonObject): Answer {
  const {key, type} = field
  const preset = type === 'hiddenField' ? field.preset : undefined
  const sent = (Object.hasOwn(given, key) ? given[key] : undefined) ?? preset
  const values = [sent ?? []].flat()
  if (type === 'file' && (values.length > 0 || field.isRequired)) {
    throw wrongAnswer(`"${key}": Send a file from the page.`)
  }
  if (values.some(isJsonObject)) throw wrongAnswer(`"${key}": Give text, a number or a list of choices.`)
  // Reading it as JSON may have rounded it already.
  if (values.some((value) => Number.isInteger(value) && !Number.isSafeInteger(value))) {
    throw wrongAnswer(`"${key}": Put a number of so many digits in quotes.`)
  }
  return {field, isSent: sent !== undefined, values: valuesIn(values.map(String), field), files: []}
}
