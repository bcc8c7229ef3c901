import {z} from 'zod'
import type {OpenQuestion} from '../../runtime/waits/questions.js'

const field = z.object({
  name: z.string().describe('Its key in the input of a resume.'),
  label: z.string(),
  type: z.string(),
  isRequired: z.boolean(),
  choices: z.array(z.string()),
  preset: z.string(),
})

export const questionRecord = z.object({
  id: z.string(),
  kind: z.enum(['approval', 'text', 'form']),
  message: z.string(),
  fields: z.array(field),
})

export type QuestionRecord = z.output<typeof questionRecord>

export async function showQuestion(open: OpenQuestion | undefined): Promise<QuestionRecord | null> {
  if (!open) return null
  const {id, node, question} = open
  const {kind, message} = question
  if (question.kind === 'approval') return {id, kind, message, fields: []}
  const {formAsked} = await import('../../nodes/questions/answers.js')
  const fields = formAsked({node, question})
    .fields.filter(({type}) => type !== 'html')
    .map(({key, label, type, isRequired, choices, preset}) => ({
      name: key,
      label,
      type,
      isRequired,
      choices: [...choices],
      preset,
    }))
  return {id, kind, message, fields}
}
