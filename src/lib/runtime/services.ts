import type {Settings} from '../config/settings.js'
import type {Files} from '../engine/host.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {Packages} from '../nodes/packages.js'
import type {Database} from '../store/database.js'
import type {Owner} from '../store/execution-row.js'
import type {FileStore} from '../store/file-store.js'
import type {Logger} from '../support/log.js'
import type {Cache} from '../transport/cache.js'
import type {Messages} from '../transport/messages.js'
import type {Queues} from './admission/queues.js'
import type {StoredCredentials} from './credentials/stored-credentials.js'
import type {StoredRuns} from './data/stored-runs/stored-runs.js'
import type {Tallies} from './observe/tally.js'
import type {ResumeUrls} from './waits/resume-urls.js'
import type {Deployment} from './workflows/deployment.js'
import type {Versions} from './workflows/versions.js'

/** What every role has, and the runtime's parts are built from. */
export interface Services {
  readonly settings: Settings
  readonly log: Logger
  /** This process. */
  readonly owner: Owner
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly fileStore: FileStore
  readonly files: Files
  readonly sandbox: Sandbox
  readonly packages: Packages
  readonly cache: Cache
  readonly messages: Messages
  readonly dispatcher: Queues
  readonly versions: Versions
  readonly deployment: Deployment
  readonly credentials: StoredCredentials
  readonly resumeUrls: ResumeUrls
  readonly tallies: Tallies
}
