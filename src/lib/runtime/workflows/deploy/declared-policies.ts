import type {PolicyRow} from '../../../store/queries/policies.js'
import {BatonError, messageOf} from '../../../support/errors.js'
import {isJsonObject, type Json} from '../../../support/json.js'
import type {PoliciesInFile} from '../../../workflow/folder.js'
import {columnsOf, noPolicy} from '../policies.js'

const FIELDS = ['concurrency', 'rate', 'recovery']

/** The policies that a folder declares, by workflow id. A field that an entry leaves out is cleared. */
export function declaredPolicies(
  files: readonly PoliciesInFile[],
  workflows: readonly {readonly id: string; readonly name: string}[],
): Map<string, PolicyRow> {
  const policies = new Map<string, PolicyRow>()
  for (const {file, policies: entries} of files) {
    for (const [key, fields] of Object.entries(entries)) {
      try {
        const withId = workflows.filter(({id}) => id === key)
        const [workflow, twin] = withId.length > 0 ? withId : workflows.filter(({name}) => name === key)
        if (!workflow) throw new Error('no workflow in the folder has this id or name.')
        if (twin) throw new Error('several workflows have this name, so give an id.')
        if (policies.has(workflow.id)) throw new Error('the workflow has been given a policy already.')
        policies.set(workflow.id, {...noPolicy(workflow.id), ...columnsFrom(fields)})
      } catch (cause) {
        throw new BatonError('invalid', 'wrong-policy', `${file}, "${key}": ${messageOf(cause)}`, {cause})
      }
    }
  }
  return policies
}

function columnsFrom(fields: Json | undefined): Partial<PolicyRow> {
  if (!isJsonObject(fields)) throw new Error('a policy must be an object, such as {"concurrency": 5}.')
  const unknown = Object.keys(fields).find((field) => !FIELDS.includes(field))
  if (unknown) throw new Error(`a policy has concurrency, rate and recovery, but no "${unknown}".`)
  return columnsOf(fields)
}
