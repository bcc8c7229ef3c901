import type {NodeContext} from '../../engine/node-type.js'

/** What running code, and the helpers that it calls, need of a node's context. */
export type CodeContext = Pick<
  NodeContext<unknown>,
  'node' | 'items' | 'inputs' | 'scope' | 'host' | 'effects' | 'continueOnFail'
>
