import {z} from 'zod'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {anything, flag, text} from '../shared/parameters.js'
import {timeLimit} from '../shared/time-limit.js'

const style = z.enum(['primary', 'secondary'])

const buttons = z.object({
  approvalType: z.enum(['single', 'double']).default('single'),
  approveLabel: text().transform((label) => label || 'Approve'),
  buttonApprovalStyle: style.default('primary'),
  disapproveLabel: text().transform((label) => label || 'Decline'),
  buttonDisapprovalStyle: style.default('secondary'),
})

export const schema = z.object({
  message: anything(),
  operation: z.enum(['send', 'sendAndWait']).default('send'),
  responseType: z.enum(['freeTextChat', 'approval']).default('freeTextChat'),
  blockUserInput: flag(false),
  approvalOptions: z.object({values: buttons.prefault({})}).prefault({}),
  options: z
    .object({memoryConnection: flag(false), limitWaitTime: z.object({values: timeLimit.optional()}).prefault({})})
    .prefault({}),
})

export type Parameters = z.output<typeof schema>

/** Version 1 has a switch in the place of the operations, and asks only for text. */
export function withOperation({typeVersion, parameters}: WorkflowNode): JsonObject {
  if (typeVersion >= 1.1) return parameters
  const operation = parameters.waitUserReply === false ? 'send' : 'sendAndWait'
  return {...parameters, operation, responseType: 'freeTextChat'}
}

export function asksForApproval({operation, responseType}: Parameters): boolean {
  return operation === 'sendAndWait' && responseType === 'approval'
}
