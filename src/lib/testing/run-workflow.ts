import {dirname} from 'node:path'
import {readSettings} from '../config/settings.js'
import {withBench} from './bench.js'
import {checkGiven} from './cases/schema.js'
import {Shelf, shelved} from './shelf.js'
import {dataOf, finalItems, itemsByOutput, type TrialOutcome} from './trial/outcome.js'
import {DEFAULT_TIMEOUT_S, runTrial} from './trial/trial.js'
import type {NodeReport, RunWorkflowOptions, WorkflowResult} from './types.js'

/**
 * Runs a workflow, given by its path or as its parsed export, as `baton test` runs a case. A workflow that fails is a
 * result. A node that would call out without a mock, and a name or key that means nothing, throw a `BatonError`.
 */
export async function runWorkflow(
  workflow: string | object,
  options: RunWorkflowOptions = {},
): Promise<WorkflowResult> {
  const {workflows = [], settings = {}, timeout = DEFAULT_TIMEOUT_S, ...rest} = options
  const given = await checkGiven(asJson(rest))
  return withBench(readSettings(settings), async (bench) => {
    const shelf = new Shelf(bench.catalogue)
    const isFile = typeof workflow === 'string'
    const subject = await (isFile ? shelf.open(workflow) : shelf.compile(shelved(asJson(workflow), 'The workflow')))
    const folder = isFile ? dirname(workflow) : '.'
    const others = workflows.map((each, at) =>
      typeof each === 'string' ? each : shelved(asJson(each), `workflows/${at}`),
    )
    const names = [...subject.runnableNodes().map(({node}) => node.name), ...Object.keys(given.mocks ?? {})]
    const observed = new Map(names.map((name) => [name, true]))
    const places = isFile ? [...others, folder] : others
    const outcome = await runTrial(given, {bench, shelf, subject, places, folder, observed, timeout})
    const {status, run, response, staticData, tables} = outcome
    const nodes = Object.fromEntries(names.map((name) => [name, reportOn(name, outcome)]))
    const {error} = run.resultData
    return asJson({status, output: dataOf(finalItems(run)), error, response, nodes, staticData, tables, data: run})
  })
}

function reportOn(name: string, outcome: TrialOutcome): NodeReport {
  const runs = outcome.runsOf(name)
  const outputs = itemsByOutput(runs).map(dataOf)
  return {runs: runs.length, output: outputs[0] ?? [], outputs, parameters: outcome.parametersOf(name)}
}

/** A copy as a file or a store would hold it. */
function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value))
}
