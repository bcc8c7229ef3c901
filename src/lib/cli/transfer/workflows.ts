import type {WorkflowRecord} from '../../http/api/workflows.js'
import type {Exported} from '../../runtime/workflows/importing.js'
import {BatonError} from '../../support/errors.js'
import {findWorkflowFiles, readWorkflowFile} from '../../workflow/files.js'
import {type ApiClient, path} from '../api/client.js'

type ExportedWorkflow = Omit<WorkflowRecord, 'activeVersion'>

/** Every file is read before anything is stored, and the first broken one is refused by name. */
export async function readExports(input: string): Promise<Exported[]> {
  const entries: Exported[] = []
  for (const file of await findWorkflowFiles([input])) {
    for (const {raw, definition} of await readWorkflowFile(file))
      entries.push({file, workflow: {...raw, name: definition.name}})
  }
  if (entries.length === 0) throw new BatonError('notFound', 'no-workflow', `${input}: it holds no workflow.`)
  return entries
}

/** The draft, the published version (if there is one), or the version named. */
export async function exportOf(
  api: ApiClient,
  {activeVersion, ...draft}: WorkflowRecord,
  {published, version}: {published: boolean; version?: string},
): Promise<ExportedWorkflow | undefined> {
  if (!published && !version) return draft
  const chosen = version
    ? await api.get<typeof activeVersion>(path`/workflows/${draft.id}/versions/${version}`)
    : activeVersion
  if (!chosen) return undefined
  const {versionId, name, nodes, connections, settings} = chosen
  return {...draft, versionId, name, nodes, connections, settings}
}
