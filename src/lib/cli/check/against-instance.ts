import type {Plan} from '../../runtime/workflows/deploy/deployer.js'
import {BatonError} from '../../support/errors.js'
import {findJsonFiles} from '../../workflow/files.js'
import {type Folder, readFolder} from '../../workflow/folder.js'
import {parseWorkflow} from '../../workflow/parse.js'
import type {ApiClient} from '../api/client.js'
import {findingsOf, noWorkflow, unreadable, type Verdict} from './check.js'

/** The checks of a deploy, on all these workflows together. Broken files come first, with a verdict each. */
export async function checkAgainst(api: ApiClient, paths: readonly string[]): Promise<Verdict[]> {
  const verdicts: Verdict[] = []
  const read: Folder[] = []
  for (const file of await findJsonFiles(paths)) {
    try {
      read.push(await readFolder(file))
    } catch (error) {
      if (!(error instanceof BatonError)) throw error
      verdicts.push(unreadable(file, error))
    }
  }
  const workflows = read.flatMap((each) => each.workflows)
  if (workflows.length + verdicts.length === 0) throw noWorkflow(paths)
  // A policy may be meant for a workflow whose file is broken.
  const policies = verdicts.length > 0 ? [] : read.flatMap((each) => each.policies)
  const plan = await api.post<Plan>('/deploy/plan', {workflows, policies})
  for (const [at, {file, name, refusals, lacks}] of plan.workflows.entries()) {
    const problems = findingsOf([...refusals, ...lacks], parseWorkflow(workflows[at]?.workflow))
    verdicts.push({file: `${file}`, name, runnable: problems.length === 0, problems})
  }
  return verdicts
}
