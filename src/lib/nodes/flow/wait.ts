import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {parseDate} from '../shared/convert.js'
import {anything, flag, missing} from '../shared/parameters.js'
import {missingCredential} from '../webhook/access.js'
import {asCall, receiveCall} from '../webhook/receive.js'
import {trimSlashes} from '../webhook/webhook.js'

/** A shorter wait sleeps in place and keeps its caller, as in n8n. */
const SHORT_WAIT_MS = 65_000
/** The last instant that a date can stand for. */
const MAX_TIME = 8.64e15
const UNIT_MS = {seconds: 1000, minutes: 60_000, hours: 3_600_000, days: 86_400_000}

const unit = z.enum(['seconds', 'minutes', 'hours', 'days'])
const amount = z.coerce.number().min(0)

const waitsForForm = ({parameters}: WorkflowNode): boolean => parameters.resume === 'form'
const waitsForCall = (node: WorkflowNode): boolean => node.parameters.resume === 'webhook' || waitsForForm(node)

export const wait = defineNode({
  type: 'n8n-nodes-base.wait',
  versions: [1, 1.1],
  parameters: (version) =>
    z.object({
      resume: z.enum(['timeInterval', 'specificTime', 'webhook', 'form']).default('timeInterval'),
      amount: amount.default(version === 1 ? 1 : 5),
      unit: unit.default(version === 1 ? 'hours' : 'seconds'),
      dateTime: anything(),
      limitWaitTime: flag(false),
      limitType: z.enum(['afterTimeInterval', 'atSpecifiedTime']).default('afterTimeInterval'),
      resumeAmount: amount.default(1),
      resumeUnit: unit.default('hours'),
      maxDateAndTime: anything(),
    }),
  verbatim: ['options.onlyRunIf'],
  readsParametersOnce: true,
  resumable: {
    endpoints(_node, {resume, httpMethod = 'GET', options}) {
      const path = trimSlashes((options as {webhookSuffix?: string} | undefined)?.webhookSuffix)
      if (resume === 'form') return ['GET', 'POST'].map((method) => ({base: 'form', method, path}))
      return [{base: 'webhook', method: `${httpMethod}`, path}]
    },
    receive: async (context) =>
      waitsForForm(context.node) ? (await import('../forms/receive.js')).receiveForm(context) : receiveCall(context),
    itemFor: (node, json) => (waitsForForm(node) ? {json} : asCall(json)),
  },
  issues: (node) => [
    ...(node.parameters.resume === 'specificTime' ? missing(node, 'dateTime') : []),
    ...(waitsForCall(node) ? missingCredential(node, node.parameters.incomingAuthentication) : []),
  ],
  async run({items, parameters, host}) {
    const given = parameters.forItem(0)
    const now = host.clock.now()
    const after = (count: number, of: keyof typeof UNIT_MS): number =>
      Math.min(Math.ceil(now + count * UNIT_MS[of]), MAX_TIME)
    const at = (parameter: 'dateTime' | 'maxDateAndTime'): number => {
      const time = parseDate(given[parameter], host.execution.timezone)
      if (time === undefined) throw new NodeOperationError(`"${given[parameter]}" is not a date and time`, {parameter})
      return time
    }
    if (given.resume === 'webhook' || given.resume === 'form') {
      const limit = (): number =>
        given.limitType === 'afterTimeInterval' ? after(given.resumeAmount, given.resumeUnit) : at('maxDateAndTime')
      return {outputs: [items], pause: {for: 'call', till: given.limitWaitTime ? limit() : undefined}}
    }
    const till = given.resume === 'timeInterval' ? after(given.amount, given.unit) : at('dateTime')
    if (till - now >= SHORT_WAIT_MS) return {outputs: [items], pause: {for: 'time', till}}
    if (till > now) await host.sleepUntil(till)
    return {outputs: [items]}
  },
})
