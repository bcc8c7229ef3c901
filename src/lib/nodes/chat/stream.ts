import type {ReplyPlan} from '../../engine/trigger.js'

/** Unlike a webhook's stream, a chat's is sent the last node's words when no node has streamed. */
export const CHAT_STREAM: ReplyPlan & {readonly isChat: true} = {mode: 'streaming', isChat: true}

export const isChatStream = (reply: ReplyPlan): boolean => 'isChat' in reply
