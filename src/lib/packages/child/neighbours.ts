import {copyJson} from '../../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../../workflow/definition.js'

interface Options {
  readonly includeNodeParameters?: boolean
  readonly connectionType?: string
  readonly depth?: number
}

interface Link {
  readonly from: string
  readonly to: string
  readonly index: number
}

/** `getChildNodes` and `getParentNodes`: all that can be reached, the farthest first. */
export function neighbours(
  {nodes, connections}: WorkflowDefinition,
  start: string,
  direction: 'children' | 'parents',
  {includeNodeParameters, connectionType = 'main', depth = -1}: Options = {},
): object[] {
  const links = linksOf(connections, connectionType).map(({from, to}) =>
    direction === 'children' ? {from, to} : {from: to, to: from},
  )
  const distances = new Map([[start, 0]])
  for (const [name, distance] of distances) {
    if (distance === depth) break
    for (const {from, to} of links) if (from === name && !distances.has(to)) distances.set(to, distance + 1)
  }
  return [...distances.keys()]
    .slice(1)
    .reverse()
    .flatMap((reached) => nodes.filter(({name}) => name === reached))
    .map(({name, type, typeVersion, disabled = false, parameters}) => ({
      name,
      type,
      typeVersion,
      disabled,
      ...(includeNodeParameters ? {parameters: copyJson(parameters)} : {}),
    }))
}

/** The enabled nodes directly beneath a root, in the order in which `getParentNodes` gives them. */
export function subNodesOf(workflow: WorkflowDefinition, root: string, kind: string): WorkflowNode[] {
  const links = linksOf(workflow.connections, kind).filter(({to}) => to === root)
  return [...new Set(links.map(({from}) => from))]
    .reverse()
    .flatMap((from) => workflow.nodes.filter(({name, disabled}) => name === from && !disabled))
}

/** Those of sub-nodes come by input, then in the order of the file. */
function linksOf(connections: WorkflowDefinition['connections'], kind: string): Link[] {
  const links = Object.entries(connections).flatMap(([from, kinds]) =>
    (kinds[kind] ?? []).flatMap((output) => output ?? []).map(({node: to, index}) => ({from, to, index})),
  )
  return kind === 'main' ? links : links.sort((a, b) => a.index - b.index)
}
