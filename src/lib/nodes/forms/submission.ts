import {DateTime} from 'luxon'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {type Answer, itemOf} from './answers.js'
import type {Form} from './form.js'
import {isFormNode} from './sequence.js'

export interface Submission {
  readonly node: WorkflowNode
  readonly form: Form
  /** The workflow's. */
  readonly timezone: string
  /** Epoch milliseconds; by default, the system's time. */
  readonly time?: number
  /** Further fields of the item. */
  readonly more?: JsonObject
}

/** The item that a form puts out, whether it was filled in on its page or by an operator. */
export function submittedItem(answers: readonly Answer[], submission: Submission): Item {
  const {node, form, timezone, time = Date.now(), more} = submission
  const submittedAt = DateTime.fromMillis(time)
    .setZone(form.usesWorkflowTimezone ? timezone : 'UTC')
    .toISO()
  const item = itemOf(answers, {submittedAt, formMode: 'production', ...more})
  // A page is built from the first item, so its answers descend from that.
  return isFormNode(node) ? {...item, pairedItem: {item: 0}} : item
}
