import type {ChatPrompt} from '../workflow/chat-prompt.js'
import type {Item} from '../workflow/items.js'
import type {RunExecutionData} from './run-object.js'

/** What a chat has made of a prompt. The node that waits runs again with it. */
export type ChatReply =
  | {readonly kind: 'delivery'; readonly isRead: boolean}
  | {readonly kind: 'text'; readonly item: Item}
  | {readonly kind: 'approval'; readonly approves: boolean}

/** The prompt of the node at which a paused run stands. */
export function chatPromptOf({executionData, resultData}: RunExecutionData): ChatPrompt | undefined {
  const [entry] = executionData.nodeExecutionStack
  const run = entry && resultData.runData[entry.node]?.at(-1)
  return run?.executionStatus === 'waiting' ? run.metadata?.chatPrompt : undefined
}

export function answers({kind}: Pick<ChatReply, 'kind'>, prompt: ChatPrompt): boolean {
  return kind === prompt.awaits || (kind === 'text' && prompt.awaits === 'approval' && !prompt.blocksInput)
}
