import Module from 'node:module'
import {NodeOperationError} from '../../engine/errors.js'
import {activity} from './activity.js'
import type {Loose} from './classes.js'
import {rerouteNodeRequests} from './node-requests.js'
import {decodeOnDemand, type TokenizerLibrary} from './tokenizer.js'

/** Several tools that one node gives. */
export class StructuredToolkit<Tool> {
  constructor(readonly tools: Tool[]) {}

  getTools(): Tool[] {
    return this.tools
  }
}

const CORE: Loose = {
  __esModule: true,
  StructuredToolkit,
  isEngineRequest: (value: unknown) => typeof value === 'object' && value !== null && 'actions' in value,
}

/**
 * Some nodes import n8n's own runtime, `n8n-core`, without depending on it, for the few paths that sign or show pages
 * of n8n's. They load with this in its place, and such a path fails with the name of what it wanted.
 */
const core = new Proxy(CORE, {get: (given, name) => given[String(name)] ?? lacking(String(name))})

function lacking(name: string): unknown {
  // No arrow, as it may be constructed or extended.
  function refuse(): never {
    throw new NodeOperationError(`baton does not provide ${name} of n8n-core`)
  }
  return Object.defineProperty(refuse, 'name', {value: name})
}

const adapted = new WeakSet<object>()

/** Models bring their own HTTP clients. Within an AI node's call, their `fetch` becomes that call's. */
function reroute(owner: {fetch?: typeof fetch}): void {
  const own = owner.fetch
  if (!own || adapted.has(owner)) return
  adapted.add(owner)
  owner.fetch = (input, init) => (activity.getStore()?.fetch ?? own)(input, init)
}

/** A version that keeps its table in another way is left as it is. */
function quicken(library: TokenizerLibrary): void {
  if (adapted.has(library)) return
  adapted.add(library)
  const {rankMap, textMap} = new library.Tiktoken({bpe_ranks: '! 7 YWI='})
  if (rankMap?.get('97,98') === 7 && textMap?.get(7)?.length === 2) decodeOnDemand(library)
}

/** Call it before any package is loaded. */
export function installStandIns(): void {
  reroute(globalThis)
  rerouteNodeRequests()
  // Node 20 has no public hook for `require`.
  const loading = Module as unknown as {_load(specifier: string, ...rest: unknown[]): object}
  const load = loading._load
  loading._load = (specifier, ...rest) => {
    if (specifier === 'n8n-core') return core
    try {
      const loaded = load.call(Module, specifier, ...rest)
      if (specifier === 'undici') reroute(loaded)
      if (specifier === 'js-tiktoken/lite') quicken(loaded as TokenizerLibrary)
      return loaded
    } catch (error) {
      // Without its install script it has no binary. The Agent imports it, and needs it only for one kind of source.
      if (specifier === 'sqlite3') return {}
      throw error
    }
  }
}
