import type {PlannedNode} from '../../engine/plan.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {CaseFault, type KeyPath, unknownName} from '../fault.js'
import {credentialsIn, type Mentioning, variablesIn} from '../mentions.js'
import type {Found, Shelf, Shelved, Subject} from '../shelf.js'
import type {Answer, Given, Items, Mock, MockRun} from '../types.js'
import type {Part} from './stand-ins.js'

export interface Setting {
  readonly shelf: Shelf
  readonly subject: Subject
  /** Where its sub-workflows are. */
  readonly places: readonly (string | Shelved)[]
}

/** What a case says of one node. */
interface Lines {
  mock?: Mock
  answers?: Answer[]
  isWatched?: boolean
  runsMocked: number
}

export const asksPerson = ({type, parameters}: WorkflowNode): boolean =>
  parameters.operation === 'sendAndWait' && !type.startsWith('@n8n/n8n-nodes-langchain.chat')

/** A case's mocks and answers, with each name traced to its node. It hands them out as the run goes on. */
export class Script {
  private readonly lines = new Map<Subject, Map<string, Lines>>()
  private readonly names = new Map<string, [Subject, string]>()

  private constructor(
    private readonly setting: Setting,
    private readonly given: Given,
  ) {}

  /** `observed` names the nodes that the case expects something of, and says whether that includes parameters. */
  static async of(setting: Setting, given: Given, observed: ReadonlyMap<string, boolean>): Promise<Script> {
    const script = new Script(setting, given)
    for (const [name, mock] of Object.entries(given.mocks ?? {})) await script.add(name, ['mocks', name], {mock})
    for (const [name, answer] of Object.entries(given.answers ?? {})) {
      await script.add(name, ['answers', name], {answers: [answer].flat()})
    }
    for (const [name, isWatched] of observed) await script.add(name, ['expect', 'nodes', name], {isWatched})
    await script.checkMentioned('variables', variablesIn)
    await script.checkMentioned('credentials', credentialsIn)
    return script
  }

  /** For a name that the case has used. */
  nodeCalled(name: string): [Subject, string] {
    return this.names.get(name) ?? [this.setting.subject, name]
  }

  /** The name by which a case would know the node. */
  nameOf(subject: Subject, node: string): string {
    return subject === this.setting.subject ? node : `${subject.name}/${node}`
  }

  /** The start's pinned items do not replace an input that the case gives. */
  partsIn(subject: Subject, start: string): Map<string, Part> {
    const {pinned, input, request} = this.given
    const hasInput = subject !== this.setting.subject || Boolean(input ?? request)
    for (const [name, items] of Object.entries((pinned && subject.plan.definition.pinData) || {})) {
      const isUsed = subject.plan.nodes.has(name) && !(name === start && hasInput)
      if (isUsed && !this.linesOf(subject, name).answers) this.linesOf(subject, name).mock ??= items as object as Items
    }
    const parts = new Map<string, Part>()
    for (const [name, {mock, answers, isWatched}] of this.lines.get(subject) ?? []) {
      const node = subject.plan.nodes.get(name)?.node as WorkflowNode
      if (mock) parts.set(name, 'mocked')
      else if (answers && asksPerson(node)) parts.set(name, 'asking')
      else if (isWatched) parts.set(name, 'watched')
    }
    return parts
  }

  /** Gives nothing once a list of runs is used up. */
  nextMock(subject: Subject, node: string): MockRun | undefined {
    const lines = this.linesOf(subject, node)
    const {mock} = lines
    return mock && 'runs' in mock ? mock.runs[lines.runsMocked++] : mock
  }

  nextAnswer(subject: Subject, node: string): Answer | undefined {
    return this.linesOf(subject, node).answers?.shift()
  }

  workflows(): Promise<Found> {
    return this.setting.shelf.search(this.setting.places)
  }

  private linesOf(subject: Subject, node: string): Lines {
    const nodes = this.lines.get(subject) ?? new Map<string, Lines>()
    const lines = nodes.get(node) ?? {runsMocked: 0}
    this.lines.set(subject, nodes.set(node, lines))
    return lines
  }

  private async add(name: string, path: KeyPath, more: Partial<Lines>): Promise<void> {
    const [subject, node] = await this.find(name, path)
    const why = objectionTo(more, subject, node)
    if (why) throw new CaseFault('invalid-test', `Node "${name}" ${why}.`, {path, node: name})
    this.names.set(name, [subject, node])
    Object.assign(this.linesOf(subject, node), more)
  }

  private async find(name: string, path: KeyPath): Promise<[Subject, string]> {
    const {subject, shelf} = this.setting
    if (subject.plan.nodes.has(name)) return [subject, name]
    const known = subject.nodeNames
    const others = (await this.workflows()).workflows.filter(({id}) => id !== subject.id)
    for (const workflow of others) {
      for (const node of workflow.definition.nodes) {
        const names = [workflow.definition.name, workflow.id].map((prefix) => `${prefix}/${node.name}`)
        if (names.includes(name)) return [await shelf.compile(workflow), node.name]
        known.push(names[0] as string)
      }
    }
    throw await unknownName('node', name, known, path)
  }

  /** Refuses a name that stands nowhere in the workflows, unless one of them makes up names as it runs. */
  private async checkMentioned(key: 'variables' | 'credentials', mentionsIn: Mentioning): Promise<void> {
    const own = mentionsIn(this.setting.subject.plan.definition)
    for (const name of Object.keys(this.given[key] ?? {})) {
      if (own.isOpen || own.names.includes(name)) continue
      const all = [own, ...(await this.workflows()).workflows.map(({definition}) => mentionsIn(definition))]
      const known = all.flatMap(({names}) => names)
      if (known.includes(name) || all.some(({isOpen}) => isOpen)) continue
      throw await unknownName(`use of the ${key.slice(0, -1)}`, name, known, [key, name])
    }
  }
}

function objectionTo({mock, answers}: Partial<Lines>, subject: Subject, name: string): string | undefined {
  const {node, type, ports} = subject.plan.nodes.get(name) as PlannedNode
  const root = subject.hostedRootOf(name)
  if (root) return `lies beneath "${root}", which is mocked as a whole, so it never runs. Name "${root}" instead`
  if (answers && !type?.resumable && !asksPerson(node)) return 'waits for no answer'
  const outputs = ports.outputs + Number(node.onError === 'continueErrorOutput')
  const runs = mock && 'runs' in mock ? mock.runs : [mock]
  const hasTooMany = runs.some((run) => run && 'outputs' in run && run.outputs.slice(outputs).flat().length > 0)
  return hasTooMany && !type?.isHosted ? `has only ${outputs === 1 ? 'one output' : `${outputs} outputs`}` : undefined
}
