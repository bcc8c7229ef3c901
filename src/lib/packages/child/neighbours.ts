import type {WorkflowDefinition} from '../../workflow/definition.js'

interface Options {
  readonly includeNodeParameters?: boolean
  readonly connectionType?: string
  readonly depth?: number
}

/** `getChildNodes` and `getParentNodes`: all that can be reached, the farthest first. */
export function neighbours(
  {nodes, connections}: WorkflowDefinition,
  start: string,
  direction: 'children' | 'parents',
  {includeNodeParameters, connectionType = 'main', depth = -1}: Options = {},
): object[] {
  const links = Object.entries(connections).flatMap(([from, kinds]) =>
    (kinds[connectionType] ?? [])
      .flatMap((output) => output ?? [])
      .map(({node: to}) => (direction === 'children' ? {from, to} : {from: to, to: from})),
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
      ...(includeNodeParameters ? {parameters} : {}),
    }))
}
