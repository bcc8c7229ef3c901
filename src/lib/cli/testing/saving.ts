import {existsSync} from 'node:fs'
import {dirname, relative, resolve, sep} from 'node:path'
import {readSettings} from '../../config/settings.js'
import {BatonError} from '../../support/errors.js'
import {isJsonObject} from '../../support/json.js'
import {readJsonFile} from '../../support/json-file.js'
import {withBench} from '../../testing/bench.js'
import {type SavedTest, testOf} from '../../testing/replay/saved-test.js'
import {isTestFile, readWorkflowFile} from '../../workflow/files.js'
import type {ApiClient, Execution} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {writeOutput} from '../terminal/output-file.js'
import {counted, some, toJson} from '../terminal/wording.js'
import {recordingOf} from './recording.js'

/** As for a replay. */
const TIMEOUT_S = 300

/** Writes the execution as a test of `workflowFile`, or of a copy of its workflow. Gives what to tell the user. */
export async function saveTest(
  execution: Execution,
  api: ApiClient,
  file: string,
  workflowFile?: string,
): Promise<string[]> {
  if (!isTestFile(file)) throw wrongUsage(`A test's file must end in .test.json, or it would be taken for a workflow.`)
  if (workflowFile) await readWorkflowFile(workflowFile)
  const recording = await recordingOf(execution, api)
  const saved = await withBench(readSettings(), (bench) => testOf(recording, bench, TIMEOUT_S))
  await writeOutput(file, `${toJson(await contentWith(saved, file, workflowFile))}\n`)
  const {secretCount, unsteadyNodes} = saved
  const replaced = secretCount > 0 ? `, with placeholders for ${counted(secretCount, 'secret')}` : ''
  const notes = [`Wrote ${file}${replaced}. It holds the execution's data, so read it before you commit it.`]
  if (unsteadyNodes.length > 0)
    notes.push(`Also mocked, since they would not do the same again: ${some(unsteadyNodes)}.`)
  return notes
}

/** The cases that the file already has are kept, but for one saved from the same execution. */
async function contentWith(saved: SavedTest, file: string, workflowFile: string | undefined): Promise<object> {
  const existing = existsSync(file) ? await readJsonFile(file) : {cases: []}
  const {workflow, cases} = isJsonObject(existing) ? existing : {workflow: undefined, cases: undefined}
  const others = Array.isArray(cases) ? cases.filter((each) => Object(each).name !== saved.case.name) : undefined
  const named = typeof workflow === 'string' ? resolve(dirname(file), workflow) : undefined
  const wanted = workflowFile ? resolve(workflowFile) : named
  const isSameWorkflow = wanted ? wanted === named : JSON.stringify(workflow) === JSON.stringify(saved.workflow)
  if (!others || (others.length > 0 && !isSameWorkflow)) {
    throw new BatonError(
      'conflict',
      'file-exists',
      `${file} exists, and is no test of that workflow. Name another file.`,
    )
  }
  const all = [...others, saved.case]
  return wanted
    ? {workflow: relative(dirname(file), wanted).replaceAll(sep, '/'), cases: all}
    : {cases: all, workflow: saved.workflow}
}
