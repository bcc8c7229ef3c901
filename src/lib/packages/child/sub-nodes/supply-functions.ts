import type {Item} from '../../../workflow/items.js'
import type {Loose} from '../classes.js'
import {itemFunctions} from '../item-functions.js'
import type {NodeCall} from '../node-call.js'
import type {NotedRuns} from './noted-runs.js'

/** n8n's `ISupplyDataFunctions`. Nodes tell it from other contexts by the members that it has and lacks. */
export function supplyFunctions(call: NodeCall, runs: NotedRuns, ownKind: string, ofRoot: Loose): Loose {
  let asked: Item[][] = []
  return Object.assign(itemFunctions(call), ofRoot, {
    getInputData: (input = 0, kind = ownKind) => (kind === 'main' ? call.facts.inputs : asked)[input] ?? [],
    getNextRunIndex: () => runs.nextIndex,
    cloneWith: () => supplyFunctions(call, runs, ownKind, ofRoot),
    addInputData(kind: string, data: Item[][]) {
      asked = data
      return {index: runs.open(kind, data)}
    },
    addOutputData: (_kind: string, index: number, outcome: unknown) => runs.close(index, outcome),
  })
}
