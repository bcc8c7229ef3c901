import {digestOf} from '../../../support/digest.js'
import {BatonError} from '../../../support/errors.js'
import {idFrom} from '../../../support/ids.js'
import {withSortedKeys} from '../../../support/json.js'
import type {WorkflowDefinition} from '../../../workflow/definition.js'
import {essenceOf, settingsEssence, workingNodes} from './essence.js'

/** A workflow of the folder. */
export interface Newcomer {
  readonly file: string
  /** The file's path from the folder's own name on, which is the same wherever the folder is checked out. */
  readonly source: string
  readonly id?: string
  readonly definition: WorkflowDefinition
}

/** A stored workflow. */
export interface Resident {
  readonly id: string
  readonly name: string
  /** Set if it was deployed from a file without an id. */
  readonly source?: string
  definition(): Promise<WorkflowDefinition>
}

/**
 * The id of each workflow, in order. One whose file has no id is the stored one of its name, or else the one that it
 * was before it was renamed. Only workflows that came without an id themselves are found so.
 */
export async function identify(newcomers: readonly Newcomer[], residents: readonly Resident[]): Promise<string[]> {
  refuseTwins(newcomers)
  const ids = newcomers.map(({id}) => id)
  const taken = new Set(ids)
  const free = new Set(residents.filter(({id, name, source}) => !taken.has(id) && (source || id === idFrom(name))))
  const settle = (find: (newcomer: Newcomer) => Resident | undefined): void => {
    for (const [at, newcomer] of newcomers.entries()) {
      const found = ids[at] ? undefined : find(newcomer)
      if (!found) continue
      ids[at] = found.id
      taken.add(found.id)
      free.delete(found)
    }
  }
  const byName = new Map([...free].map((resident) => [resident.name, resident]))
  settle(({definition}) => byName.get(definition.name))
  if (ids.includes(undefined) && free.size > 0) {
    const formerSelves = await renameFinder([...free])
    settle((newcomer) => {
      const likely = formerSelves(newcomer).filter((resident) => free.has(resident))
      return likely.length === 1 ? likely[0] : undefined
    })
  }
  // The id of a name stays with a workflow that has since been renamed.
  const isHeld = new Set([...taken, ...residents.flatMap(({id, source}) => (source ? id : []))])
  return newcomers.map(({definition: {name}}, at) => {
    let id = ids[at] ?? idFrom(name)
    for (let count = 1; !ids[at] && isHeld.has(id); count++) id = idFrom(`${name}\n${count}`)
    return id
  })
}

function refuseTwins(newcomers: readonly Newcomer[]): void {
  const files = new Map<string, string>()
  for (const {file, id, definition} of newcomers) {
    const shared = id ? `the id ${id}` : `the name "${definition.name}", and no id`
    const twin = files.get(shared)
    if (twin)
      throw new BatonError('invalid', 'duplicate-workflow', `${file}: a workflow in ${twin} also has ${shared}.`)
    files.set(shared, file)
  }
}

/** A mere likeness is not enough, as workflows are often copies of each other, and the wrong one would be replaced. */
async function renameFinder(residents: readonly Resident[]): Promise<(newcomer: Newcomer) => Resident[]> {
  const byWhole = new Map<string, Resident[]>()
  const bySource = new Map<string | undefined, {resident: Resident; nodes: readonly string[]}[]>()
  for (const resident of residents) {
    const {whole, nodes} = fingerprintOf(await resident.definition())
    byWhole.get(whole)?.push(resident) ?? byWhole.set(whole, [resident])
    bySource.get(resident.source)?.push({resident, nodes}) ?? bySource.set(resident.source, [{resident, nodes}])
  }
  return ({definition, source}) => {
    const {whole, nodes} = fingerprintOf(definition)
    const own = new Set(nodes)
    const sharesHalf = (others: readonly string[]): boolean =>
      2 * others.filter((node) => own.has(node)).length >= Math.max(own.size, others.length)
    return (
      byWhole.get(whole) ?? (bySource.get(source) ?? []).flatMap((old) => (sharesHalf(old.nodes) ? old.resident : []))
    )
  }
}

/** A digest of each node, and one of them all with the settings. */
function fingerprintOf(definition: WorkflowDefinition): {whole: string; nodes: string[]} {
  const nodes = workingNodes(definition).map((node) => digestInAnyOrder(essenceOf(node)))
  return {whole: digestInAnyOrder([nodes.toSorted(), settingsEssence(definition)]), nodes}
}

function digestInAnyOrder(value: unknown): string {
  return digestOf(JSON.stringify(withSortedKeys(value)))
}
