import type {Settings} from '../config/settings.js'
import type {Files} from '../engine/host.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {Packages} from '../nodes/packages.js'
import type {Database} from '../store/database.js'
import type {Owner} from '../store/execution-row.js'
import type {FileStore} from '../store/file-store.js'
import type {Logger} from '../support/log.js'
import type {Cache} from '../transport/cache.js'
import type {StoredCredentials} from './credentials.js'
import type {Deployment} from './deployment/deployment.js'
import type {Versions} from './deployment/versions.js'
import type {Dispatcher} from './dispatcher.js'
import type {Messages} from './messages.js'
import type {ResumeUrls} from './resume-urls.js'
import type {StoredRuns} from './stored-runs/stored-runs.js'
import type {Tallies} from './tally.js'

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
  readonly dispatcher: Dispatcher
  readonly versions: Versions
  readonly deployment: Deployment
  readonly credentials: StoredCredentials
  readonly resumeUrls: ResumeUrls
  readonly tallies: Tallies
}
