import type {NodeSettings} from '../config/nodes.js'
import type {NodeCatalogue, NodeType} from '../engine/node-type.js'

/** Each type is imported when a workflow first uses it, so that a process holds only the nodes that it runs. */
const NATIVE_TYPES: Readonly<Record<string, () => Promise<NodeType>>> = {
  'n8n-nodes-base.manualTrigger': async () => (await import('./flow/manual-trigger.js')).manualTrigger,
  'n8n-nodes-base.noOp': async () => (await import('./flow/no-op.js')).noOp,
}

export function createCatalogue({excluded, included}: Pick<NodeSettings, 'excluded' | 'included'>): NodeCatalogue {
  const loaded = new Map<string, Promise<NodeType>>()
  return {
    async load(type) {
      const isAllowed = !excluded.includes(type) && (included.length === 0 || included.includes(type))
      const load = isAllowed && Object.hasOwn(NATIVE_TYPES, type) ? NATIVE_TYPES[type] : undefined
      if (load && !loaded.has(type)) loaded.set(type, load())
      return loaded.get(type)
    },
  }
}
