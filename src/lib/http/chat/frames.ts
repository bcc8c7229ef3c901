import {z} from 'zod'
import type {Files} from '../../engine/host.js'
import {parseJson} from '../../support/json.js'
import type {ChatPrompt} from '../../workflow/chat-prompt.js'
import type {BinaryData, Item} from '../../workflow/items.js'

// The texts that n8n's chat widget sends and understands.

export const HEARTBEAT = 'n8n|heartbeat'
export const HEARTBEAT_ACK = 'n8n|heartbeat-ack'
/** Says that the workflow is busy again. */
export const CONTINUE = 'n8n|continue'
export const REJECTED = 'Connection rejected'

const MAX_FILES = 20

const typedReply = z.object({
  sessionId: z.string(),
  action: z.literal('sendMessage'),
  chatInput: z.string(),
  files: z
    .array(z.object({name: z.string(), type: z.string(), data: z.string()}))
    .max(MAX_FILES)
    .default([]),
})

export type TypedReply = z.output<typeof typedReply>

export function frameOf(prompt: ChatPrompt): string {
  if (prompt.awaits !== 'approval') return prompt.text
  const buttons = prompt.buttons.map(({text, link, style}) => ({text, link, type: style}))
  return JSON.stringify({type: 'with-buttons', text: prompt.text, blockUserInput: prompt.blocksInput, buttons})
}

/** Gives the reply, or what is wrong with it. */
export function parseReply(frame: string): TypedReply | string {
  const json = parseJson(frame)
  if (json === undefined) return 'A reply must be JSON'
  const {data, error} = typedReply.safeParse(json)
  const [issue] = error?.issues ?? []
  return data ?? `A reply's ${issue?.path.join('.') || 'body'} is wrong: ${issue?.message}`
}

export async function itemOf({files: attached, ...json}: TypedReply, files: Files): Promise<Item> {
  if (attached.length === 0) return {json}
  const binary: Record<string, BinaryData> = {}
  for (const [index, {name, type, data}] of attached.entries()) {
    const content = Buffer.from(data.replace(/^data:[^,]*,/, ''), 'base64')
    binary[`data_${index}`] = await files.write(content, {fileName: name, mimeType: type})
  }
  return {json, binary}
}
