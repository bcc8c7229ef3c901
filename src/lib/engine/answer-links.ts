import type {Scope} from '../expressions/scope.js'
import {digestOf} from '../support/digest.js'
import type {WorkflowNode} from '../workflow/definition.js'

/** The links by which a person answers one pause. It is plain JSON. */
export interface AnswerLink {
  /** Shows the question, and answers nothing by itself. */
  readonly page: string
  readonly approve: string
  readonly decline: string
}

/**
 * Tells one question from every other of its execution. It stays the same in a retry, unless the node has been edited
 * and so asks something else. It is hexadecimal, since chat services read underscores in a link as emphasis.
 */
export function questionIdOf({name, type, parameters}: WorkflowNode, runIndex: number): string {
  return Buffer.from(digestOf(name, type, parameters, runIndex), 'base64url').toString('hex', 0, 8)
}

export function answerLinkOf({execution, node, runIndex}: Scope): AnswerLink {
  const question = questionIdOf(node, runIndex)
  return {
    page: execution.answerUrl(node, question),
    approve: execution.answerUrl(node, question, true),
    decline: execution.answerUrl(node, question, false),
  }
}
