import type {Variables} from '../../config/environment.js'
import type {Settings} from '../../config/settings.js'
import type {ExecutionFacts} from '../../expressions/scope.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {ResumeUrls} from '../waits/resume-urls.js'
import type {Deployment} from '../workflows/deployment.js'
import type {Version} from '../workflows/versions.js'

export interface FactSources {
  readonly settings: Settings
  readonly deployment: Deployment
  readonly resumeUrls: ResumeUrls
}

/** All but the id are looked up when read, as most executions read none of them. */
export class Facts implements ExecutionFacts {
  constructor(
    readonly id: string,
    readonly mode: ExecutionMode,
    private readonly version: Version,
    private readonly sources: FactSources,
    /** A resume URL that an earlier attempt has handed out stays the one. */
    private readonly firstAttempt = id,
  ) {}

  get workflowId(): string {
    return this.version.workflowId
  }

  get workflowIsActive(): boolean {
    return this.sources.deployment.current.published.has(this.workflowId)
  }

  get timezone(): string {
    const {timezone} = this.version.definition.settings
    return timezone && timezone !== 'DEFAULT' ? timezone : this.sources.settings.executions.timezone
  }

  get resumeUrl(): string {
    return this.sources.resumeUrls.for(this.firstAttempt, 'webhook')
  }

  get resumeFormUrl(): string {
    return this.sources.resumeUrls.for(this.firstAttempt, 'form')
  }

  answerUrl(node: WorkflowNode, questionId: string, approved?: boolean): string {
    return this.sources.resumeUrls.forAnswer(this.firstAttempt, node, questionId, approved)
  }

  get vars(): Readonly<Record<string, string>> {
    return this.sources.deployment.current.variables
  }

  get env(): Variables | undefined {
    return this.sources.settings.nodes.env
  }
}
