import type {ExecutionControl} from '../../runtime/execution/control.js'
import type {Services} from '../../runtime/services.js'
import type {WorkflowLibrary} from '../../runtime/workflows/library.js'
import type {Transports} from '../../transport/transports.js'

/** What the API works on. */
export interface ApiParts extends Services {
  readonly workflows: WorkflowLibrary
  readonly executions: ExecutionControl
  readonly transports: Transports
  /** Aborts when the process begins to shut down. */
  readonly draining: AbortSignal
}
