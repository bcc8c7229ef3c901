import type {Root} from './root.js'

/** The methods that change a LangChain memory or its history. */
const WRITING = /^(saveContext|clear|add\w*Messages?)$/

/** The same memory, but each change to it is an effect, so that a root which runs again adds no message twice. */
export function asEffects<Memory extends object>(root: Root, node: string, memory: Memory): Memory {
  return new Proxy(memory, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name)
      if (name === 'chatHistory' && member) return asEffects(root, node, member as object)
      if (typeof member !== 'function' || !WRITING.test(String(name))) return member
      return (...given: unknown[]) => {
        const turn = {label: `Changing the memory ${node}`, isRepeatable: false, lane: [node, name], request: given}
        return root.perform(turn, async () => void (await member.apply(target, given)))
      }
    },
  })
}
