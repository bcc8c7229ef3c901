import {existingEncryptionKey} from '../../config/home.js'
import type {ApiParts} from '../../http/api/parts.js'
import {ApiKeys} from '../../runtime/credentials/api-keys.js'
import {CredentialLibrary} from '../../runtime/credentials/library.js'
import {WorkflowVariables} from '../../runtime/data/variables.js'
import {ExecutionControl} from '../../runtime/execution/control.js'
import {WorkflowLibrary} from '../../runtime/workflows/library.js'
import {Policies} from '../../runtime/workflows/policies.js'
import {Tags} from '../../runtime/workflows/tags.js'
import type {Core} from './core.js'

/** The parts that operators act through, by the API or from a program. */
export function wireOperator(core: Core, draining: AbortSignal): ApiParts {
  const {settings, database, deployment, clock} = core
  const executions = new ExecutionControl({...core, settings: settings.executions})
  const workflows = new WorkflowLibrary({...core, executions})
  return {
    ...core,
    draining,
    executions,
    workflows,
    policies: new Policies({deployment, workflows}),
    tags: new Tags(database, clock),
    credentials: new CredentialLibrary({...core, stored: core.credentials}, () => existingEncryptionKey(settings)),
    apiKeys: new ApiKeys(database, clock),
    variables: new WorkflowVariables(database, deployment),
    tables: async () => new (await import('../../runtime/data/tables/stored-tables.js')).StoredTables(core),
  }
}
