import {dirname, relative, sep} from 'node:path'
import {readSettings} from '../../config/settings.js'
import {withBench} from '../../testing/bench.js'
import {testOf} from '../../testing/replay/saved-test.js'
import {DEFAULT_TIMEOUT_S} from '../../testing/trial/trial.js'
import {readWorkflowFile} from '../../workflow/files.js'
import type {ApiClient, Execution} from '../api/client.js'
import {writeOutput} from '../terminal/output-file.js'
import {counted, some, toJson} from '../terminal/wording.js'
import {recordingOf} from './recording.js'

/** Writes the execution as a test of `workflowFile`, or of a copy of its workflow. Gives what to tell the user. */
export async function saveTest(
  execution: Execution,
  api: ApiClient,
  file: string,
  workflowFile?: string,
): Promise<string[]> {
  if (workflowFile) await readWorkflowFile(workflowFile)
  const recording = await recordingOf(execution, api)
  const saved = await withBench(readSettings(), (bench) => testOf(recording, bench, 10 * DEFAULT_TIMEOUT_S))
  const cases = [saved.case]
  const path = workflowFile && relative(dirname(file), workflowFile).replaceAll(sep, '/')
  await writeOutput(file, `${toJson(path ? {workflow: path, cases} : {cases, workflow: saved.workflow})}\n`)
  const {secretCount, unsteadyNodes} = saved
  const replaced = secretCount > 0 ? `, with placeholders for ${counted(secretCount, 'secret')}` : ''
  return [
    `Wrote ${file}${replaced}. It holds the execution's data, so read it before you commit it.`,
    ...(unsteadyNodes.length > 0
      ? [`Also mocked, since they would not do the same again: ${some(unsteadyNodes)}.`]
      : []),
  ]
}
