import {z} from 'zod'
import type {Form} from '../../nodes/forms/form.js'
import type {OpenQuestion} from '../../runtime/waits/questions.js'

const field = z.object({
  name: z.string().describe('Its key in the input of a resume.'),
  label: z.string(),
  type: z.string(),
  isRequired: z.boolean(),
  choices: z.array(z.string()),
  preset: z.string(),
  minSelections: z.number(),
  maxSelections: z.number().nullable(),
})

export const questionRecord = z.object({
  id: z.string(),
  kind: z.enum(['approval', 'text', 'form', 'page']).describe('A page is that of a Form node or a Wait.'),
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
  return {id, kind, message, fields: showFields(formAsked({node, question}))}
}

export function showPage(id: string, form: Form): QuestionRecord {
  return {id, kind: 'page', message: form.title, fields: showFields(form)}
}

function showFields({fields}: Form): QuestionRecord['fields'] {
  return fields
    .filter(({type}) => type !== 'html')
    .map(({key, label, type, isRequired, choices, preset, selections: {min, max}}) => ({
      name: key,
      label,
      type,
      isRequired,
      choices: [...choices],
      preset,
      minSelections: min,
      maxSelections: Number.isFinite(max) ? max : null,
    }))
}
