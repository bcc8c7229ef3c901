import type {HttpSettings} from '../../config/http.js'
import type {Logger} from '../../support/log.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {HostPool} from '../host-pool.js'
import type {Described} from './described.js'

/** What all hosted nodes of an instance share. */
export interface Hosting {
  readonly hosts: HostPool
  readonly http: HttpSettings
  readonly log: Logger
  /** By its package's description, even where baton has a node of that type itself. */
  describeSubNode(node: WorkflowNode): Promise<Described>
}

export interface HostedType extends Hosting {
  /** The type of the class that runs. */
  readonly type: string
  describe(node: WorkflowNode): Described
}
