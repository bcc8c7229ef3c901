import {existingEncryptionKey} from '../../config/home.js'
import type {ApiParts} from '../../http/api/parts.js'
import {ApiKeys} from '../../runtime/credentials/api-keys.js'
import {CredentialLibrary} from '../../runtime/credentials/library.js'
import {WorkflowVariables} from '../../runtime/data/variables.js'
import {ExecutionControl} from '../../runtime/execution/control.js'
import {Deployer} from '../../runtime/workflows/deploy/deployer.js'
import {WorkflowHistory} from '../../runtime/workflows/deploy/history.js'
import {WorkflowLibrary} from '../../runtime/workflows/library.js'
import {Policies} from '../../runtime/workflows/policies.js'
import {Tags} from '../../runtime/workflows/tags.js'
import type {Core} from './core.js'

/** The parts that operators act through, by the API or from a program. */
export function wireOperator(core: Core, draining: AbortSignal): ApiParts {
  const {settings, database, deployment, clock} = core
  const executions = new ExecutionControl({...core, settings: settings.executions})
  const workflows = new WorkflowLibrary({...core, executions})
  const tags = new Tags(database, clock)
  return {
    ...core,
    draining,
    executions,
    workflows,
    policies: new Policies({deployment, workflows}),
    tags,
    deployer: new Deployer({...core, tags}),
    history: new WorkflowHistory({...core, workflows}),
    credentials: new CredentialLibrary({...core, stored: core.credentials}, () => existingEncryptionKey(settings)),
    apiKeys: new ApiKeys(database, clock),
    variables: new WorkflowVariables(database, deployment),
    signIns: async () => new (await import('../../runtime/credentials/sign-ins.js')).SignIns(core),
    tables: async () => new (await import('../../runtime/data/tables/stored-tables.js')).StoredTables(core),
  }
}
