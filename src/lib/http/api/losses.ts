import {z} from 'zod'
import {readPlace} from '../../engine/effects.js'
import type {Database} from '../../store/database.js'
import type {ExecutionRow} from '../../store/execution-row.js'
import {callsInDoubtFrom, type OwnedCall} from '../../store/queries/doubts.js'
import {lossesOf} from '../../store/queries/recovery.js'
import {isoDate, type Route, route} from './route.js'

const MAX_CALLS = 100

const callRecord = z.object({
  executionId: z.string().describe('The execution that made it, which may be an awaited sub-workflow.'),
  node: z.string(),
  run: z.number().describe("Which of the node's runs, from 0."),
  item: z.number(),
  call: z.number().describe("Which of the item's calls, from 0."),
  label: z.string().nullable(),
  repeatable: z.boolean(),
})
export const callList = z.object({
  count: z.number(),
  calls: z.array(callRecord).describe(`The first ${MAX_CALLS}, with those that are not repeatable first.`),
})
const lossReport = z.object({
  losses: z
    .array(z.object({at: z.string(), cause: z.string(), inDoubt: callList}))
    .describe('The losses that it has gone on from, oldest first, each with the calls that it may have made twice.'),
  inDoubt: callList.nullable().describe('The calls that began and have no result. Set if it crashed or was canceled.'),
})

export type CallRecord = z.output<typeof callRecord>
export type CallList = z.output<typeof callList>
export type LossReport = z.output<typeof lossReport>

export function showCalls(inDoubt: readonly OwnedCall[]): CallList {
  const calls = inDoubt
    .map(({executionId, place, label, kind}) => ({
      executionId,
      ...readPlace(place),
      label,
      repeatable: kind === 'repeatable',
    }))
    .sort(
      (a, b) =>
        Number(a.repeatable) - Number(b.repeatable) ||
        Number(a.executionId) - Number(b.executionId) ||
        a.node.localeCompare(b.node) ||
        a.run - b.run ||
        a.item - b.item ||
        a.call - b.call,
    )
  return {count: calls.length, calls: calls.slice(0, MAX_CALLS)}
}

export async function inDoubtOf({id, status}: ExecutionRow, database: Database): Promise<CallList | null> {
  const wasCutShort = status === 'crashed' || status === 'canceled'
  return wasCutShort ? showCalls(await database.read(() => callsInDoubtFrom(id))) : null
}

export const lossRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/executions/{id}/losses',
    summary: 'Read the losses that an execution was recovered from, and its calls in doubt',
    result: lossReport,
    async handle({params}, {executions, database}) {
      const row = await executions.find(params.id)
      const {id} = row
      const losses = (await database.read(() => lossesOf(id))).map(({at, cause, inDoubt}) => ({
        at: isoDate(at),
        cause,
        inDoubt: showCalls(inDoubt.map((call) => ({...call, executionId: id}))),
      }))
      return {losses, inDoubt: await inDoubtOf(row, database)}
    },
  }),
]
