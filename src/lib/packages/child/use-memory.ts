import type {Peer} from '../call-channel.js'
import type {MemoryUse, SubNodeServices} from '../protocol.js'
import {type NodeCall, serialize} from './node-call.js'
import {Root} from './sub-nodes/root.js'
import {supply} from './sub-nodes/supply.js'

/** As much of LangChain's chat history as baton's own nodes use. */
interface History {
  getMessages(): Promise<unknown[]>
  addUserMessage(text: string): Promise<void>
  addAIMessage(text: string): Promise<void>
}

/** Serves a node of baton's own with the memory beneath it, which is the node of `call`. Gives messages as JSON text. */
export function useMemory(call: NodeCall, parent: Peer<SubNodeServices>, use: MemoryUse): Promise<string> {
  const root = new Root(call, parent)
  const {name} = call.facts.node
  return root.run(async () => {
    const {chatHistory} = (await supply(root, name, 'ai_memory', 0)) as {chatHistory?: History}
    if (!chatHistory) throw call.failure(`The memory "${name}" keeps no list of messages`)
    if (use.kind === 'load') return serialize(await chatHistory.getMessages())
    await (use.from === 'ai' ? chatHistory.addAIMessage(use.text) : chatHistory.addUserMessage(use.text))
    return '[]'
  })
}
