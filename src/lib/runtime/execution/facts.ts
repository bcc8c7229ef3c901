import type {Variables} from '../../config/environment.js'
import type {ExecutionFacts} from '../../expressions/scope.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {Services} from '../services.js'
import type {Version} from '../workflows/versions.js'

/** All but the id are looked up when read, as most executions read none of them. */
export class Facts implements ExecutionFacts {
  constructor(
    readonly id: string,
    readonly mode: ExecutionMode,
    private readonly version: Version,
    private readonly services: Services,
  ) {}

  get workflowId(): string {
    return this.version.workflowId
  }

  get workflowIsActive(): boolean {
    return this.services.deployment.snapshot.published.has(this.workflowId)
  }

  get timezone(): string {
    const {timezone} = this.version.definition.settings
    return timezone && timezone !== 'DEFAULT' ? timezone : this.services.settings.executions.timezone
  }

  get resumeUrl(): string {
    return this.services.resumeUrls.for(this.id, 'webhook')
  }

  get resumeFormUrl(): string {
    return this.services.resumeUrls.for(this.id, 'form')
  }

  get vars(): Readonly<Record<string, string>> {
    return this.services.deployment.snapshot.variables
  }

  get env(): Variables | undefined {
    return this.services.settings.nodes.env
  }
}
