import type {Settings} from '../../config/settings.js'
import type {Credentials, Files} from '../../engine/host.js'
import type {Memories} from '../../engine/memories.js'
import type {Tables} from '../../engine/tables.js'
import type {Sandbox} from '../../expressions/sandbox.js'
import type {ExecutionFacts, Scope} from '../../expressions/scope.js'
import type {Database} from '../../store/database.js'
import type {FileStore} from '../../store/file-store.js'
import type {MaybePromise} from '../../support/async.js'
import type {Clock} from '../../support/clock.js'
import type {JsonObject} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import type {Resources} from '../../support/resources.js'
import type {Assignment} from '../admission/launch.js'
import {EvaluatedCredentials} from '../credentials/expressions.js'
import {Secrets} from '../credentials/secrets.js'
import {BinaryFiles} from '../data/files.js'
import {StoredMemories} from '../data/memories.js'
import type {ResumeUrls} from '../waits/resume-urls.js'
import type {Deployment} from '../workflows/deployment.js'
import {Facts} from './facts.js'

/** What all the nodes of an instance are served from. */
export interface EnvironmentParts {
  readonly settings: Settings
  readonly clock: Clock
  readonly log: Logger
  readonly resources: Resources
  readonly sandbox: Sandbox
  readonly database: Database
  readonly fileStore: FileStore
  readonly credentials: Credentials
  readonly deployment: Deployment
  readonly resumeUrls: ResumeUrls
}

/** What a node gets from the instance, whether it runs in an execution or is a trigger outside any. */
export abstract class NodeEnvironment {
  readonly execution: ExecutionFacts
  private watchedCredentials: Credentials | undefined

  constructor(
    protected readonly parts: EnvironmentParts,
    /** With an empty id for a trigger. */
    {id, mode, version, firstAttempt}: Pick<Assignment, 'id' | 'mode' | 'version' | 'firstAttempt'>,
    /** Remembers what `credentials` hands out, to mask it in whatever is stored or logged. */
    protected readonly secrets = new Secrets(),
  ) {
    this.execution = new Facts(id, mode, version, parts, firstAttempt)
  }

  /** What the expressions in these fields of a credential see. */
  protected abstract scopeFor(fields: JsonObject): MaybePromise<Scope>

  get credentials(): Credentials {
    const {credentials, sandbox} = this.parts
    this.watchedCredentials ??= this.secrets.watch(
      new EvaluatedCredentials(credentials, sandbox, (fields) => this.scopeFor(fields)),
    )
    return this.watchedCredentials
  }

  get files(): Files {
    return new BinaryFiles(this.parts.fileStore, this.execution.id || undefined)
  }

  get memories(): Memories {
    return new StoredMemories(this.execution.workflowId, this.parts)
  }

  async tables(): Promise<Tables> {
    return new (await import('../data/tables/stored-tables.js')).StoredTables(this.parts)
  }

  get log(): Logger {
    return this.parts.log
  }

  get clock(): Clock {
    return this.parts.clock
  }

  get sandbox(): Sandbox {
    return this.parts.sandbox
  }

  get resources(): Resources {
    return this.parts.resources
  }
}
