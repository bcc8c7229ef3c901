import type {PlannedNode} from '../../engine/plan.js'
import type {Workbench} from '../../roles/workbench.js'
import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import {Unmocked} from '../fault.js'
import {variablesIn} from '../mentions.js'
import type {Shelf, Subject} from '../shelf.js'
import type {TrialOutcome} from '../trial/outcome.js'
import {asksPerson} from '../trial/script.js'
import {type Past, runTrial} from '../trial/trial.js'
import type {Given, Mock} from '../types.js'
import {beginningOf, mockOf, originalOf, type Recording, runsIn} from './recording.js'

export interface RepeaterParts {
  readonly bench: Workbench
  readonly shelf: Shelf
  /** For each try, in seconds. */
  readonly timeout: number
}

/**
 * Runs a workflow on a recorded execution's input. The record does not say which nodes called out, so the seam finds
 * them: each node that it stops is given its recorded output, and the run starts again.
 */
export class Repeater {
  /** The nodes that give their recorded output, by their names in the subject. */
  readonly recorded = new Set<string>()

  constructor(
    private readonly subject: Subject,
    private readonly recording: Recording,
    private readonly parts: RepeaterParts,
    private readonly env?: Given['env'],
  ) {
    const {pinData = {}} = recording.run.resultData
    // These are known beforehand, which saves a try each.
    for (const {node, type} of subject.runnableNodes()) {
      const callsOut = type?.isHosted ? !type.trigger : node.type === 'n8n-nodes-base.httpRequest'
      if (callsOut || Object.hasOwn(pinData, this.pastName(node.name) ?? '')) this.useRecord(node.name)
    }
    const start = this.startNode()
    if (start && beginningOf(recording).outputs.slice(1).flat().length > 0) this.useRecord(start)
  }

  /** Says whether that is news, and the record has something for the node. */
  useRecord(name: string): boolean {
    if (this.recorded.has(name) || !this.mockFor(name)) return false
    this.recorded.add(name)
    return true
  }

  /** The case that repeats the execution, as far as it is known by now. */
  get given(): Given {
    const {id, timezone, variables, run} = this.recording
    const {time, outputs} = beginningOf(this.recording)
    const used = variablesIn(this.subject.plan.definition)
    const asking = this.subject
      .runnableNodes()
      .find(({node}) => asksPerson(node) && run.resultData.runData[node.name]?.at(-1)?.executionStatus === 'waiting')
    return {
      trigger: this.startNode(),
      input: (outputs[0] ?? []).map(({json, binary}) => ({json, binary}) as JsonObject),
      now: new Date(time).toISOString(),
      timezone,
      executionId: id,
      variables: Object.fromEntries(
        Object.entries(variables).filter(([key]) => used.isOpen || used.names.includes(key)),
      ),
      env: this.env,
      mocks: Object.fromEntries([...this.recorded].map((name) => [name, this.mockFor(name) as Mock])),
      answers: asking && {[asking.node.name]: []},
    }
  }

  async run(past: Omit<Past, 'nodeRuns'> = {}): Promise<TrialOutcome> {
    const {subject, recording, parts} = this
    const options = {...parts, subject, places: [], folder: '.', past: {...past, nodeRuns: runsIn(recording).length}}
    for (;;) {
      try {
        const outcome = await runTrial(this.given, options)
        if (!outcome.waitingAt || !this.useRecord(outcome.waitingAt)) return outcome
      } catch (error) {
        if (!(error instanceof Unmocked)) throw error
        if (!this.useRecord(error.node)) throw this.unrecorded(error)
      }
    }
  }

  pastName(name: string): string | undefined {
    const planned = this.subject.plan.nodes.get(name)
    return planned && originalOf(planned.node, this.recording)?.name
  }

  private startNode(): string | undefined {
    const {node} = beginningOf(this.recording)
    return this.subject.nodeNames.find((name) => this.pastName(name) === node)
  }

  private mockFor(name: string): Mock | undefined {
    const pastName = this.pastName(name)
    const planned = this.subject.plan.nodes.get(name) as PlannedNode
    return pastName === undefined ? undefined : mockOf(planned, pastName, this.recording)
  }

  private unrecorded(cause: Unmocked): BatonError {
    const {node, need} = cause
    const execution = `execution ${this.recording.id}`
    const why = this.recorded.has(node)
      ? `would run more often than it did in ${execution}`
      : `${need}, and ${this.pastName(node) === undefined ? 'was not part of' : 'left no result in'} ${execution}`
    const message = `Stopped at node "${node}": it ${why}. Nothing was called.`
    return new BatonError('failed', 'unrecorded', message, {cause})
  }
}
