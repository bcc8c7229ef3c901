import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import type {Question} from '../../workflow/question.js'
import {type Answer, itemOf} from '../forms/answers.js'
import {type Form, formOf} from '../forms/form.js'
import {soleAnswer, typedAnswers, wrongAnswer} from '../forms/typed-answers.js'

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
  if (question.kind !== 'approval') return formItem(typedAnswers(input, formAsked({node, question})), now)
  const given = soleAnswer(input)
  if (typeof given.approved === 'boolean' && Object.keys(given).length === 1) return verdictItem(given.approved, now)
  throw wrongAnswer(`Node "${node.name}" asks for approval. Answer {"approved": true} or {"approved": false}.`)
}
