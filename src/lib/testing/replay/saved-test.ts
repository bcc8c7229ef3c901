import {isDeepStrictEqual} from 'node:util'
import mapValues from 'lodash-es/mapValues.js'
import {byName} from '../../engine/run-object.js'
import type {Workbench} from '../../roles/workbench.js'
import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {NodeRun} from '../../workflow/items.js'
import {writtenData} from '../cases/items.js'
import type {Case, Expectation, NodeExpectation} from '../cases/schema.js'
import {environmentIn, variablesIn} from '../mentions.js'
import {Shelf, type Subject} from '../shelf.js'
import {dataOf, finalItems, type TrialOutcome} from '../trial/outcome.js'
import type {Given, Mock} from '../types.js'
import {Likeness, resultOf} from './likeness.js'
import {type Recording, runsIn} from './recording.js'
import {Repeater, type RepeaterParts} from './repeater.js'
import {PLACEHOLDER, Redactor} from './secrets.js'

const SAVABLE = ['success', 'error', 'waiting']
/** Beyond this many items, only the first one's parameters are expected. */
const MAX_PARAMETER_SETS = 10

export interface SavedTest {
  readonly workflow: Recording['workflow']
  readonly case: Case
  readonly secretCount: number
  /** The nodes that call nobody and are mocked all the same, as they would not repeat what they did. */
  readonly unsteadyNodes: string[]
}

/** A case that does what the execution did. It is run before it is given, with its secrets replaced already. */
export async function testOf(raw: Recording, bench: Workbench, timeout: number): Promise<SavedTest> {
  if (!SAVABLE.includes(raw.status)) throw unsavable(raw, `it is ${raw.status}, which no test can expect`)
  const parts = {bench, shelf: new Shelf(bench.catalogue), timeout}
  const redactor = new Redactor(raw.id)
  const variables = mapValues(usedVariables(raw), (value, name) => redactor.addVariable(name, value))
  const names = environmentIn(raw.workflow).names
  const envOf = (name: string): string =>
    redactor.add(bench.settings.nodes.env?.[name] || `$env.${name} of the instance`)
  const env = names.length > 0 ? Object.fromEntries(names.map((name) => [name, envOf(name)])) : undefined
  redactor.searchWritten(raw.workflow.nodes.map(writtenIn))
  redactor.search([runsIn(raw), raw.run.executionData.nodeExecutionStack])

  const likeness = new Likeness(raw.id, spanOf(raw) + 1000)
  const [mocked, unsteadyNodes, traced] = [new Set<string>(), [] as string[], new Set<string>()]
  for (;;) {
    const recording = {...redacted(raw, redactor), variables}
    const {subject, repeater} = await repeaterOf(recording, parts, env)
    for (const name of mocked) repeater.useRecord(name)
    const outcome = await repeater.run()
    for (const name of repeater.recorded) mocked.add(name)
    const astray = firstAstray(recording, outcome, subject, likeness)
    if (!astray) {
      const expect = expectationOf(outcome, await repeater.run(), subject, mocked)
      const saved = {name: `does what execution ${raw.id} did`, ...tidied(repeater.given), expect}
      return {workflow: recording.workflow, case: saved, secretCount: redactor.count, unsteadyNodes}
    }
    const {node, before, after} = astray
    // What it made of a variable, which may have changed since, must not end up in a mock.
    if (!traced.has(node) && before && after && readsSettings(subject, node)) {
      traced.add(node)
      likeness.holds(resultOf(before), resultOf(after), (secret, standIn) => redactor.add(secret, standIn))
    } else if (repeater.useRecord(node)) {
      mocked.add(node)
      unsteadyNodes.push(node)
    } else throw unsavable(raw, `node "${node}" does not repeat what it did`)
  }
}

function unsavable({id}: Recording, why: string): BatonError {
  return new BatonError('conflict', 'not-repeatable', `Execution ${id} cannot be saved as a test: ${why}.`)
}

async function repeaterOf(
  recording: Recording,
  parts: RepeaterParts,
  env: Given['env'],
): Promise<{subject: Subject; repeater: Repeater}> {
  const {id, ...definition} = recording.workflow
  const subject = await parts.shelf.compile({id, definition, file: `Execution ${recording.id}`})
  return {subject, repeater: new Repeater(subject, recording, parts, env)}
}

function usedVariables({workflow, variables}: Recording): Record<string, string> {
  const {names, isOpen} = variablesIn(workflow)
  return Object.fromEntries(Object.entries(variables).filter(([name]) => isOpen || names.includes(name)))
}

function readsSettings({plan}: Subject, name: string): boolean {
  const alone = {...plan.definition, nodes: plan.definition.nodes.filter((node) => node.name === name)}
  return [variablesIn(alone), environmentIn(alone)].some(({names, isOpen}) => isOpen || names.length > 0)
}

/** From the first node's start to the last one's end. */
function spanOf(recording: Recording): number {
  const runs = runsIn(recording)
  const first = runs.reduce((least, {startTime}) => Math.min(least, startTime), Number.POSITIVE_INFINITY)
  return runs.reduce((most, {startTime, executionTime}) => Math.max(most, startTime + executionTime - first), 0)
}

/** What an author has typed into a node. */
function writtenIn({parameters, notes}: WorkflowNode & {notes?: string}): {parameters: JsonObject; notes?: string} {
  return {parameters, ...(notes && {notes})}
}

/** Names and types stay as they are, so that the workflow still hangs together. */
function redacted(recording: Recording, redactor: Redactor): Recording {
  const {workflow, run} = recording
  const nodes = workflow.nodes.map((node) => ({...node, ...redactor.redact(writtenIn(node))}))
  const redactRun = (each: NodeRun): NodeRun => ({...each, ...redactor.redact({data: each.data, error: each.error})})
  const runData = byName(mapValues(run.resultData.runData, (runs) => runs.map(redactRun)))
  const executionData = {
    ...run.executionData,
    nodeExecutionStack: run.executionData.nodeExecutionStack.map((entry) => ({
      ...entry,
      data: redactor.redact(entry.data),
    })),
  }
  return {
    ...recording,
    workflow: {...workflow, nodes, pinData: undefined},
    run: {...run, executionData, resultData: {...run.resultData, runData}},
  }
}

/** The earliest run that the repeat does differently, lacks or adds. */
function firstAstray(
  {run}: Recording,
  outcome: TrialOutcome,
  subject: Subject,
  likeness: Likeness,
): {node: string; before?: NodeRun; after?: NodeRun} | undefined {
  const pairs = subject.runnableNodes().flatMap(({node: {name: node}}) => {
    const [recorded, repeated] = [run.resultData.runData[node] ?? [], outcome.runsOf(node)]
    const length = Math.max(recorded.length, repeated.length)
    return Array.from({length}, (_, at) => ({node, before: recorded[at], after: repeated[at]}))
  })
  const placeOf = ({before, after}: (typeof pairs)[number]): number =>
    (before && after?.executionIndex) ?? Number.MAX_SAFE_INTEGER
  return pairs
    .sort((a, b) => placeOf(a) - placeOf(b))
    .find(({before, after}) => !before || !after || !likeness.holds(resultOf(before), resultOf(after)))
}

/** `again` is a second run, which shows the parameters that hold something random. */
function expectationOf(
  outcome: TrialOutcome,
  again: TrialOutcome,
  subject: Subject,
  mocked: ReadonlySet<string>,
): Expectation {
  const nodes = Object.entries(outcome.run.resultData.runData).map(([name, runs]): [string, NodeExpectation] => {
    const [all, others] = [outcome.parametersOf(name), again.parametersOf(name)]
    const valuesOf = (sets: JsonObject[], key: string): unknown[] => sets.map((each) => each[key])
    const keys = Object.keys(subject.plan.nodes.get(name)?.node.parameters ?? {}).filter(
      (key) =>
        isDeepStrictEqual(valuesOf(all, key), valuesOf(others, key)) &&
        !JSON.stringify(valuesOf(all, key)).includes(PLACEHOLDER),
    )
    const sets = all.map((each) => Object.fromEntries(keys.map((key) => [key, each[key]])))
    const parameters = sets.length > 1 && sets.length <= MAX_PARAMETER_SETS ? sets : sets[0]
    return [name, {runs: runs.length, parameters: mocked.has(name) && keys.length > 0 ? parameters : undefined}]
  })
  const {status, run, response} = outcome
  return {
    status,
    error: run.resultData.error?.message,
    output: status === 'success' ? dataOf(finalItems(run)).map(writtenData) : undefined,
    response: response && {status: response.status, body: response.body},
    nodes: Object.fromEntries(nodes),
  }
}

/** As a person would have written it. */
function tidied({variables = {}, mocks = {}, ...given}: Given): Given {
  const single = (mock: Mock): Mock => ('runs' in mock && mock.runs.length === 1 ? (mock.runs[0] as Mock) : mock)
  const unlessEmpty = <T extends object>(value: T): T | undefined => (Object.keys(value).length > 0 ? value : undefined)
  return {...given, variables: unlessEmpty(variables), mocks: unlessEmpty(mapValues(mocks, single))}
}
