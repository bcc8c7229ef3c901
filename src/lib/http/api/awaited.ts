import {z} from 'zod'
import {isEnding, waitsOnForm} from '../../nodes/forms/sequence.js'
import {pageIdOf} from '../../runtime/waits/pauses.js'
import type {ExecutionRow} from '../../store/execution-row.js'
import type {ApiParts} from './parts.js'
import {questionRecord, showPage, showQuestion} from './question.js'

export const awaitedRecord = z.object({
  waitsFor: z
    .enum(['time', 'children', 'call', 'approval', 'answer', 'form', 'ending', 'chat'])
    .nullable()
    .describe("Set while it is waiting. A form's ending waits to be seen."),
  question: questionRecord.nullable().describe('Set while it waits for an answer or a form.'),
})

export type AwaitedRecord = z.output<typeof awaitedRecord>

export async function showAwaited(row: ExecutionRow, {pauses}: ApiParts): Promise<AwaitedRecord> {
  const wait = await pauses.callAwaitedBy(row)
  if (!wait) {
    const question = await showQuestion(await pauses.questions.awaitedBy(row))
    return {waitsFor: question?.kind === 'approval' ? 'approval' : row.waitFor, question}
  }
  const {node} = wait.planned
  // Calling the URL tells of an expression that fails, and the execution can be shown all the same.
  if (waitsOnForm(node)) {
    const form = await pauses.formOf(wait).catch(() => undefined)
    return {waitsFor: 'form', question: form ? showPage(pageIdOf(row), form) : null}
  }
  if (isEnding(node)) return {waitsFor: 'ending', question: null}
  const endpoints = await wait.endpoints().catch(() => undefined)
  return {waitsFor: endpoints?.length === 0 ? 'chat' : 'call', question: null}
}
