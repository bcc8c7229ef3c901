import {z} from 'zod'
import {answers, type ChatReply} from '../../engine/chat.js'
import {chatPauseOf, replyTo} from '../../runtime/callers/chat-pauses.js'
import {BatonError} from '../../support/errors.js'
import {type Route, route} from './route.js'

const pause = z.number().int().describe('From the `waiting` event that has the question.')

export const chatRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/executions/{id}/reply',
    summary: "Answer a Chat node's question, with text or with the choice of a button",
    body: z.union(
      [
        z.strictObject({pause, sessionId: z.string(), chatInput: z.string()}),
        z.strictObject({pause, approved: z.boolean()}),
      ],
      'must have a pause, and either sessionId and chatInput, or approved',
    ),
    result: z.object({executionId: z.string()}),
    async handle({params, body}, parts) {
      const {id} = await parts.executions.find(params.id)
      const reply: ChatReply =
        'approved' in body
          ? {kind: 'approval', approves: body.approved}
          : {kind: 'text', item: {json: {sessionId: body.sessionId, action: 'sendMessage', chatInput: body.chatInput}}}
      const asked = await chatPauseOf(id, parts)
      const isOpen = asked?.epoch === body.pause
      if (isOpen && !answers(reply, asked.message)) {
        throw new BatonError('invalid', 'wrong-reply', `Execution ${id} waits for ${asked.message.awaits}.`)
      }
      if (isOpen && (await replyTo(asked, reply, parts))) return {executionId: id}
      throw new BatonError('conflict', 'not-waiting', `Execution ${id} is not waiting for this reply.`)
    },
  }),
]
