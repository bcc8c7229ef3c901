import {z} from 'zod'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {anything, flag, missing} from '../shared/parameters.js'
import {endOfLimit, timeAfter, timeAmount, timeAt, timeLimit, timeUnit} from '../shared/time-limit.js'
import {accessNeeds, missingCredential} from '../webhook/access.js'
import {asCall, receiveCall} from '../webhook/receive.js'
import {trimSlashes} from '../webhook/webhook.js'

/** A shorter wait sleeps in place and keeps its caller, as in n8n. */
const SHORT_WAIT_MS = 65_000

const waitsForForm = ({parameters}: WorkflowNode): boolean => parameters.resume === 'form'
const waitsForCall = (node: WorkflowNode): boolean => node.parameters.resume === 'webhook' || waitsForForm(node)

export const wait = defineNode({
  type: 'n8n-nodes-base.wait',
  versions: [1, 1.1],
  parameters: (version) =>
    z.object({
      resume: z.enum(['timeInterval', 'specificTime', 'webhook', 'form']).default('timeInterval'),
      amount: timeAmount.default(version === 1 ? 1 : 5),
      unit: timeUnit.default(version === 1 ? 'hours' : 'seconds'),
      dateTime: anything(),
      limitWaitTime: flag(false),
      ...timeLimit.shape,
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
    itemFor: (_node, json) => asCall(json),
  },
  issues: (node) => [
    ...(node.parameters.resume === 'specificTime' ? missing(node, 'dateTime') : []),
    ...(waitsForCall(node) ? missingCredential(node, node.parameters.incomingAuthentication) : []),
  ],
  needs: (node) => accessNeeds(waitsForCall(node) && node.parameters.incomingAuthentication),
  async run({items, parameters, host}) {
    const given = parameters.forItem(0)
    const now = host.clock.now()
    const {timezone} = host.execution
    if (given.resume === 'webhook' || given.resume === 'form') {
      const till = given.limitWaitTime ? endOfLimit(given, now, timezone) : undefined
      return {outputs: [items], pause: {for: 'call', till}}
    }
    const till =
      given.resume === 'timeInterval'
        ? timeAfter(now, given.amount, given.unit)
        : timeAt(given.dateTime, timezone, 'dateTime')
    if (till - now >= SHORT_WAIT_MS) return {outputs: [items], pause: {for: 'time', till}}
    if (till > now) await host.sleepUntil(till)
    return {outputs: [items]}
  },
})
