import type {Settings} from '../../config/settings.js'
import type {ApiKeys} from '../../runtime/credentials/api-keys.js'
import type {CredentialLibrary} from '../../runtime/credentials/library.js'
import type {SignIns} from '../../runtime/credentials/sign-ins.js'
import type {StoredRuns} from '../../runtime/data/stored-runs/stored-runs.js'
import type {StoredTables} from '../../runtime/data/tables/stored-tables.js'
import type {WorkflowVariables} from '../../runtime/data/variables.js'
import type {ExecutionControl} from '../../runtime/execution/control.js'
import type {Pauses} from '../../runtime/waits/pauses.js'
import type {Deployer} from '../../runtime/workflows/deploy/deployer.js'
import type {WorkflowHistory} from '../../runtime/workflows/deploy/history.js'
import type {Deployment} from '../../runtime/workflows/deployment.js'
import type {WorkflowLibrary} from '../../runtime/workflows/library.js'
import type {Policies} from '../../runtime/workflows/policies.js'
import type {Tags} from '../../runtime/workflows/tags.js'
import type {Versions} from '../../runtime/workflows/versions.js'
import type {Database} from '../../store/database.js'
import type {Clock} from '../../support/clock.js'
import type {Logger} from '../../support/log.js'
import type {Cache} from '../../transport/cache.js'
import type {Messages} from '../../transport/messages.js'
import type {Transports} from '../../transport/transports.js'

/** What the API works on. Routes read the database, but change things only through the parts that hold the rules. */
export interface ApiParts {
  readonly settings: Settings
  readonly log: Logger
  readonly clock: Clock
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly transports: Transports
  readonly cache: Cache
  readonly messages: Messages
  readonly versions: Versions
  readonly deployment: Deployment
  readonly pauses: Pauses
  readonly executions: ExecutionControl
  readonly workflows: WorkflowLibrary
  readonly deployer: Deployer
  readonly history: WorkflowHistory
  readonly policies: Policies
  readonly tags: Tags
  readonly credentials: CredentialLibrary
  readonly apiKeys: ApiKeys
  readonly variables: WorkflowVariables
  /** Their code is loaded on first use. */
  tables(): Promise<StoredTables>
  signIns(): Promise<SignIns>
  /** Aborts when the process begins to shut down. */
  readonly draining: AbortSignal
}
