import {relative, resolve} from 'node:path'
import type {NodeCatalogue} from '../engine/node-type.js'
import {type PlannedNode, planWorkflow, type WorkflowPlan} from '../engine/plan.js'
import {BatonError, messageOf} from '../support/errors.js'
import {idFrom} from '../support/ids.js'
import {isJsonObject} from '../support/json.js'
import {checkWorkflow, STICKY_NOTE, structuralProblems} from '../workflow/check.js'
import type {Problem, WorkflowDefinition} from '../workflow/definition.js'
import {findWorkflowFiles, readWorkflowFile} from '../workflow/files.js'
import {parseWorkflow} from '../workflow/parse.js'
import {describeHostedNodes} from './trial/hosted-nodes.js'

/** A workflow under test. It is compiled once for all the cases that run it. */
export class Subject {
  private constructor(
    readonly id: string,
    readonly file: string,
    readonly plan: WorkflowPlan,
    /** What baton cannot run of its built-in nodes. A mock gets round it. */
    readonly problems: readonly Problem[],
  ) {}

  static async of({id, file, definition}: Shelved, catalogue: NodeCatalogue): Promise<Subject> {
    const [broken] = structuralProblems(definition)
    if (broken) throw new BatonError('invalid', broken.code, `${file}: ${broken.message}`)
    const plan = describeHostedNodes(await planWorkflow(definition, catalogue))
    const problems = await checkWorkflow(definition, catalogue)
    const ofBuiltIn = problems.filter(({node}) => !plan.nodes.get(node ?? '')?.type?.isHosted)
    return new Subject(id, file, plan, ofBuiltIn)
  }

  get name(): string {
    return this.plan.definition.name
  }

  get nodeNames(): string[] {
    return this.plan.definition.nodes.filter(({type}) => type !== STICKY_NOTE).map(({name}) => name)
  }

  /** The hosted node that this one lies beneath. That is always mocked, so this one never runs. */
  hostedRootOf(name: string): string | undefined {
    const {nodes, graph} = this.plan
    const roots = [...nodes.values()].filter(({node, type}) => type?.isHosted && graph.allBeneath(node.name).has(name))
    return roots.find(({node}) => !roots.some((other) => graph.allBeneath(other.node.name).has(node.name)))?.node.name
  }

  /** Those that a case could reach. */
  runnableNodes(): PlannedNode[] {
    return [...this.plan.nodes.values()].filter(
      ({node}) => !node.disabled && node.type !== STICKY_NOTE && !this.hostedRootOf(node.name),
    )
  }
}

export interface Shelved {
  readonly id: string
  /** Where it is from, for messages. */
  readonly file: string
  readonly definition: WorkflowDefinition
}

export function shelved(exported: unknown, file: string): Shelved {
  const definition = parseWorkflow(exported)
  return {id: isJsonObject(exported) && exported.id ? `${exported.id}` : idFrom(definition.name), file, definition}
}

/** The workflows that a run of tests has read. Each file and folder is read once, and only when it is needed. */
export class Shelf {
  private readonly files = new Map<string, Promise<Shelved[]>>()
  private readonly folders = new Map<string, Promise<Found>>()
  private readonly subjects = new Map<Shelved, Promise<Subject>>()

  constructor(private readonly catalogue: NodeCatalogue) {}

  /** All that have been asked for, also those that could not be read. */
  get filesRead(): string[] {
    return [...this.files.keys()]
  }

  /** Of several workflows in a file, the one with this id, or else the first. */
  async open(file: string, id?: string): Promise<Subject> {
    const all = await this.read(file)
    const chosen = all.find((each) => each.id === id) ?? all[0]
    if (!chosen) throw new BatonError('invalid', 'no-workflow', `${file}: it holds no workflow.`)
    return this.compile(chosen)
  }

  compile(workflow: Shelved): Promise<Subject> {
    return once(this.subjects, workflow, () => Subject.of(workflow, this.catalogue))
  }

  /** All the workflows in these places, the earlier places first. */
  async search(places: readonly (string | Shelved)[]): Promise<Found> {
    const found = await Promise.all(
      places.map((place) =>
        typeof place === 'string'
          ? once(this.folders, resolve(place), () => this.readAll(place))
          : {workflows: [place], faults: []},
      ),
    )
    return {workflows: found.flatMap(({workflows}) => workflows), faults: found.flatMap(({faults}) => faults)}
  }

  private read(path: string): Promise<Shelved[]> {
    const file = relative('', path)
    return once(this.files, file, async () =>
      (await readWorkflowFile(file)).map(({id, definition}) => ({id: id ?? idFrom(definition.name), file, definition})),
    )
  }

  /** A folder may hold any other JSON too, so a file that is no workflow matters only if one is then missed. */
  private async readAll(path: string): Promise<Found> {
    const found: Found = {workflows: [], faults: []}
    for (const file of await findWorkflowFiles([path])) {
      try {
        found.workflows.push(...(await this.read(file)))
      } catch (error) {
        if ((error as BatonError).code === 'invalid_json') found.faults.push(messageOf(error))
      }
    }
    return found
  }
}

export interface Found {
  readonly workflows: Shelved[]
  /** Of the files that could not be read. */
  readonly faults: string[]
}

function once<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = known.get(key) ?? make()
  known.set(key, value)
  return value
}
