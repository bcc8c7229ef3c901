import {isDeepStrictEqual} from 'node:util'
import {isJsonObject, type Json, type JsonObject} from '../../../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../../../workflow/definition.js'
import {routesOf} from '../routes.js'
import type {Version} from '../versions.js'
import {essenceOf, settingsEssence, workingNodes} from './essence.js'

/** Without `before` something is added, and without `after` it is removed. */
export interface Difference {
  /** Null for what belongs to the workflow as a whole. */
  readonly node: string | null
  /** Such as `options.timeout`. Empty for a whole node, whose type is then the value. */
  readonly path: string
  readonly before?: Json
  readonly after?: Json
}

/** Gives a node of the old version the name that it has in the new one. */
type Renamed = (name: string) => string

/** What a run could tell apart. Two versions without any differ only by what the editor leaves in a file. */
export function differencesOf(before: Version, after: Version): Difference[] {
  const [old, now] = [before.definition, after.definition]
  const pairs = pairNodes(workingNodes(old), workingNodes(now))
  const names = new Map(pairs.flatMap(([one, other]) => (one && other ? [[one.name, other.name]] : [])))
  const renamed: Renamed = (name) => names.get(name) ?? name
  const [linksBefore, linksAfter] = [linksOf(old, renamed), linksOf(now, (name) => name)]
  return [
    ...valueDifferences(null, 'name', old.name, now.name),
    ...valueDifferences(null, 'settings', settingsEssence(old), settingsEssence(now)),
    ...pairs.flatMap(([one, other]) => nodeDifferences(one, other)),
    ...[...linksBefore].flatMap((link) => (linksAfter.has(link) ? [] : {node: null, path: 'connection', before: link})),
    ...[...linksAfter].flatMap((link) => (linksBefore.has(link) ? [] : {node: null, path: 'connection', after: link})),
    ...orderDifferences(before, after, names),
    ...addressDifferences(before, after, names),
  ]
}

/** Goes down to the values that differ. */
export function valueDifferences(node: string | null, path: string, before?: Json, after?: Json): Difference[] {
  if (isDeepStrictEqual(before, after)) return []
  if (Array.isArray(before) && Array.isArray(after)) return listDifferences(node, path, before, after)
  if (!isJsonObject(before) || !isJsonObject(after)) return [{node, path, before, after}]
  const own = (object: JsonObject, key: string): Json | undefined =>
    Object.hasOwn(object, key) ? object[key] : undefined
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    valueDifferences(node, path ? `${path}.${key}` : key, own(before, key), own(after, key)),
  )
}

/** An equal end is left out, so that one entry put into a list does not show as a change of all behind it. */
function listDifferences(node: string | null, path: string, before: Json[], after: Json[]): Difference[] {
  let [endBefore, endAfter] = [before.length, after.length]
  while (endBefore > 0 && endAfter > 0 && isDeepStrictEqual(before[endBefore - 1], after[endAfter - 1])) {
    endBefore--
    endAfter--
  }
  return Array.from({length: Math.max(endBefore, endAfter)}, (_, at) =>
    valueDifferences(
      node,
      `${path}[${at}]`,
      at < endBefore ? before[at] : undefined,
      at < endAfter ? after[at] : undefined,
    ),
  ).flat()
}

/** By name, and then by the id that a node keeps when it is renamed. */
function pairNodes(
  before: readonly WorkflowNode[],
  after: readonly WorkflowNode[],
): [WorkflowNode | undefined, WorkflowNode | undefined][] {
  const unpaired = new Map(before.map((node) => [node.name, node]))
  const names = new Set(after.map(({name}) => name))
  const goneById = new Map(before.flatMap((node) => (node.id && !names.has(node.name) ? [[node.id, node.name]] : [])))
  const pairs = after.map((node): [WorkflowNode | undefined, WorkflowNode] => {
    const old = unpaired.get(node.name) ?? unpaired.get(goneById.get(node.id ?? '') ?? node.name)
    if (old) unpaired.delete(old.name)
    return [old, node]
  })
  return [...pairs, ...[...unpaired.values()].map((old): [WorkflowNode, undefined] => [old, undefined])]
}

function nodeDifferences(before: WorkflowNode | undefined, after: WorkflowNode | undefined): Difference[] {
  if (!before || !after)
    return [{node: (before ?? after)?.name ?? '', path: '', before: before?.type, after: after?.type}]
  const [old, now] = [essenceOf(before), essenceOf(after)]
  return [
    ...valueDifferences(after.name, 'node', old.node, now.node),
    ...valueDifferences(after.name, '', old.parameters, now.parameters),
  ]
}

function linksOf({connections}: WorkflowDefinition, renamed: Renamed): Set<string> {
  const links = new Set<string>()
  for (const [from, kinds] of Object.entries(connections)) {
    for (const [kind, outputs] of Object.entries(kinds)) {
      for (const [output, targets] of outputs.entries()) {
        for (const {node, index} of targets ?? []) {
          const source = renamed(from) + (output ? ` (output ${output})` : '')
          const target = renamed(node) + (index ? ` (input ${index})` : '')
          let link = `${source} → ${target}${kind === 'main' ? '' : `, as ${kind}`}`
          // A connection that is written twice sends its items twice.
          for (let count = 2, first = link; links.has(link); count++) link = `${first} #${count}`
          links.add(link)
        }
      }
    }
  }
  return links
}

/** Positions decide which branch runs first under `v1`, and the order in the file does under the legacy order. */
function orderDifferences(before: Version, after: Version, names: ReadonlyMap<string, string>): Difference[] {
  const branchesOf = ({plan}: Version, name: string): string[] => {
    const targets = plan.nodes.get(name)?.edges.map(({to}) => to) ?? []
    return plan.isLegacyOrder ? targets : targets.reverse()
  }
  return [...names].flatMap(([oldName, node]) => {
    const old = branchesOf(before, oldName).flatMap((name) => names.get(name) ?? [])
    const now = branchesOf(after, node)
    const [inOld, inNow] = [new Set(old), new Set(now)]
    const isSame = isDeepStrictEqual(
      [...inOld].filter((name) => inNow.has(name)),
      [...inNow].filter((name) => inOld.has(name)),
    )
    return isSame ? [] : {node, path: 'order of branches', before: old.join(', '), after: now.join(', ')}
  })
}

/** A trigger's address may come from its ids, which otherwise mean nothing. */
function addressDifferences(before: Version, after: Version, names: ReadonlyMap<string, string>): Difference[] {
  const [old, now] = [addressesOf(before), addressesOf(after)]
  return [...names].flatMap(([oldName, node]) => valueDifferences(node, 'address', old.get(oldName), now.get(node)))
}

function addressesOf(version: Version): Map<string, string> {
  const addresses = new Map<string, string>()
  for (const {planned, endpoint} of routesOf(version)) {
    const address = `${endpoint.method} /${endpoint.base}/${endpoint.path}`
    const others = addresses.get(planned.node.name)
    addresses.set(planned.node.name, others ? `${others}, ${address}` : address)
  }
  return addresses
}
