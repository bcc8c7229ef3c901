import {BatonError} from '../../support/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import type {Question} from '../../workflow/question.js'
import {type Answer, itemOf, problemWith} from '../forms/answers.js'
import {type Form, formOf} from '../forms/form.js'

/** A question as an execution has put it. */
export interface Asked<Kind = Question['kind']> {
  readonly node: WorkflowNode
  readonly question: Question & {readonly kind: Kind}
}

export function formAsked({node, question}: Asked<'text' | 'form'>): Form {
  const form = formOf(node, question.form)
  return question.kind === 'form' ? form : {...form, fields: form.fields.map((field) => ({...field, key: 'text'}))}
}

const respondedAt = (now: number): JsonObject => ({respondedAt: new Date(now).toISOString()})

/** The message went out for the first item, so the answer descends from that. */
const asOutput = ({json, ...rest}: Item): Item => ({...rest, json: {data: json}, pairedItem: {item: 0}})

export function verdictItem(approved: boolean, now: number): Item {
  return asOutput({json: {approved, ...respondedAt(now)}})
}

/** For answers that have no problems. */
export function formItem(answers: readonly Answer[], now: number): Item {
  return asOutput(itemOf(answers, respondedAt(now)))
}

/** What an operator's input becomes. It is checked as the page checks a post. */
export function itemForInput({node, question}: Asked, input: readonly JsonObject[], now: number): Item {
  const [given] = input
  if (!given || input.length > 1) throw wrongAnswer('Give one answer, as one object.')
  if (question.kind === 'approval') {
    if (typeof given.approved === 'boolean' && Object.keys(given).length === 1) return verdictItem(given.approved, now)
    throw wrongAnswer(`Node "${node.name}" asks for approval. Answer {"approved": true} or {"approved": false}.`)
  }
  const answers = answersByName(given, formAsked({node, question}))
  const problems = answers.flatMap((answer) => {
    const problem = problemWith(answer)
    return problem ? `"${answer.field.key}": ${problem}` : []
  })
  if (problems.length > 0) throw wrongAnswer(problems.join(' '))
  return formItem(answers, now)
}

function answersByName(given: JsonObject, {fields}: Form): Answer[] {
  const names = fields.flatMap(({type, key}) => (type === 'html' ? [] : key))
  const stranger = Object.keys(given).find((name) => !names.includes(name))
  if (stranger !== undefined) {
    throw wrongAnswer(`The form has no field "${stranger}". It has ${names.map((name) => `"${name}"`).join(', ')}.`)
  }
  return fields.map((field) => {
    const preset = field.type === 'hiddenField' ? field.preset : undefined
    const sent = (Object.hasOwn(given, field.key) ? given[field.key] : undefined) ?? preset
    const values = [sent ?? []].flat()
    if (field.type === 'file' && values.length > 0) throw wrongAnswer(`"${field.key}": Send a file from the page.`)
    if (values.some(isJsonObject)) throw wrongAnswer(`"${field.key}": Give text, a number or a list of choices.`)
    return {field, isSent: sent !== undefined, values: values.map(String).filter(Boolean), files: []}
  })
}

function wrongAnswer(message: string): BatonError {
  return new BatonError('usage', 'wrong-answer', message)
}
