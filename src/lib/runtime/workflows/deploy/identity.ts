import {isDeepStrictEqual} from 'node:util'
import {BatonError} from '../../../support/errors.js'
import {idFrom} from '../../../support/ids.js'
import type {WorkflowDefinition} from '../../../workflow/definition.js'
import {essenceOf, workingNodes} from './essence.js'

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
  const settle = async (find: (newcomer: Newcomer) => Promise<Resident | undefined>): Promise<void> => {
    for (const [at, newcomer] of newcomers.entries()) {
      const found = ids[at] ? undefined : await find(newcomer)
      if (!found) continue
      ids[at] = found.id
      taken.add(found.id)
      free.delete(found)
    }
  }
  const byName = new Map([...free].map((resident) => [resident.name, resident]))
  await settle(async ({definition}) => byName.get(definition.name))
  const shapes = new Map<Resident, Shape>()
  for (const resident of ids.includes(undefined) ? free : []) shapes.set(resident, shapeOf(await resident.definition()))
  await settle(async ({definition, source}) => {
    const shape = shapeOf(definition)
    const likely = [...free].filter((each) => isRenamed(shapes.get(each) as Shape, shape, each.source === source))
    return likely.length === 1 ? likely[0] : undefined
  })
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

/** Each node's essence, by the node's name. */
type Shape = ReadonlyMap<string, ReturnType<typeof essenceOf>>

function shapeOf(definition: WorkflowDefinition): Shape {
  return new Map(workingNodes(definition).map((node) => [node.name, essenceOf(node)]))
}

/** A mere likeness is not enough, as workflows are often copies of each other, and the wrong one would be replaced. */
function isRenamed(old: Shape, now: Shape, isSameFile: boolean): boolean {
  const most = Math.max(old.size, now.size)
  const shared = [...now].filter(([name]) => old.has(name))
  const same = shared.filter(([name, node]) => isDeepStrictEqual(node, old.get(name)))
  return same.length === most || (isSameFile && 2 * same.length >= most)
}
