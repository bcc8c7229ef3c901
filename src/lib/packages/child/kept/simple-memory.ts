import {AI_PACKAGE} from '../../../nodes/packages.js'
import type {Functions, Loose} from '../classes.js'
import {type NodeCall, serialize} from '../node-call.js'
import {readParameter} from '../parameters.js'
import type {Root} from '../sub-nodes/root.js'
import {libraryOf} from './libraries.js'
import {Session} from './session.js'

export const SIMPLE_MEMORY = `${AI_PACKAGE}.memoryBufferWindow`
/** From this version on, the node offers a choice of where its session's id comes from. */
const CHOOSES_ID_FROM = 1.2
const FIELDS = {memoryKey: 'chat_history', inputKey: 'input', outputKey: 'output', returnMessages: true}

interface Message {
  toDict(): unknown
}

interface WindowMemory {
  readonly chatHistory: {getMessages(): Promise<Message[]>}
  loadMemoryVariables(values: unknown): Promise<Loose>
  saveContext(input: unknown, output: unknown): Promise<void>
}

interface Libraries {
  readonly BufferWindowMemory: new (fields: Loose) => WindowMemory
  readonly BaseListChatMessageHistory: new () => object
  mapStoredMessageToChatMessage(stored: unknown): Message
  logWrapper(memory: WindowMemory, functions: Functions): WindowMemory
  getSessionId(functions: Functions, itemIndex: number): string
  coerceSessionIdToString(functions: Functions, id: unknown, itemIndex: number): string
}

const sessionsByRoot = new WeakMap<Root, Map<string, Session<Message>>>()

/** What Simple Memory supplies, with its messages in baton's database and not in this process. */
export function simpleMemory(root: Root, call: NodeCall, functions: Functions, itemIndex: number): WindowMemory {
  const {BufferWindowMemory} = libraryOf<Libraries>(call, '@langchain/classic/memory', 'BufferWindowMemory')
  const {logWrapper} = libraryOf<Libraries>(call, '@n8n/ai-utilities', 'logWrapper')
  const session = sessionOf(root, call, sessionId(call, functions, itemIndex))
  const k = readParameter(call, 'contextWindowLength', itemIndex)
  const length = Math.trunc(2 * Number(k))

  class KeptMemory extends BufferWindowMemory {
    override async loadMemoryVariables(values: unknown): Promise<Loose> {
      const isWindow = Number.isSafeInteger(length) && length > 0
      return isWindow ? {[FIELDS.memoryKey]: await session.last(length)} : super.loadMemoryVariables(values)
    }

    /** In one write, so that no other turn comes between a question and its answer. */
    override async saveContext(input: unknown, output: unknown): Promise<void> {
      const turn = new BufferWindowMemory(FIELDS)
      await turn.saveContext(input, output)
      await session.add(await turn.chatHistory.getMessages())
    }
  }
  return logWrapper(new KeptMemory({...FIELDS, k, chatHistory: historyOf(call, session)}), functions)
}

function sessionId(call: NodeCall, functions: Functions, itemIndex: number): string {
  const helpers = (name: keyof Libraries): Libraries => libraryOf<Libraries>(call, './dist/utils/helpers.js', name)
  if (call.facts.node.typeVersion >= CHOOSES_ID_FROM) return helpers('getSessionId').getSessionId(functions, itemIndex)
  const key = readParameter(call, 'sessionKey', itemIndex)
  return helpers('coerceSessionIdToString').coerceSessionIdToString(functions, key, itemIndex)
}

/** A root may ask for its memory again for each item, and must then see what it has cleared. */
function sessionOf(root: Root, call: NodeCall, id: string): Session<Message> {
  const sessions = sessionsByRoot.get(root) ?? new Map<string, Session<Message>>()
  const known = sessions.get(id)
  if (known) return known
  const {parent, facts} = call
  const messages = libraryOf<Libraries>(call, '@langchain/core/messages', 'mapStoredMessageToChatMessage')
  const session = new Session<Message>({
    async read(last) {
      const kept = await parent.call('messages', {session: id, last})
      return kept.map(({position, json}) => ({
        position,
        message: messages.mapStoredMessageToChatMessage(JSON.parse(json)),
      }))
    },
    async change(remove, added) {
      const add = added.map((message) => serialize(message.toDict()))
      const write = (): Promise<void> => parent.call('changeSession', {session: id, remove, add})
      const {name} = facts.node
      // As an effect, so that a root which runs again adds no message twice.
      const turn = {label: `Changing the memory ${name}`, isRepeatable: false, lane: [name, id], request: add}
      await (add.length > 0 ? root.perform(turn, write) : write())
    },
  })
  root.commits.push(() => session.flush())
  sessionsByRoot.set(root, sessions.set(id, session))
  return session
}

function historyOf(call: NodeCall, session: Session<Message>): object {
  const library = libraryOf<Libraries>(call, '@langchain/core/chat_history', 'BaseListChatMessageHistory')
  return Object.assign(new library.BaseListChatMessageHistory(), {
    lc_namespace: ['baton', 'stores', 'message'],
    getMessages: () => session.all(),
    addMessage: (message: Message) => session.add([message]),
    addMessages: (messages: Message[]) => session.add(messages),
    clear: () => session.clear(),
  })
}
