import type {ExecutionHost} from '../../engine/host.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'

/** A node's credential, as it was read for one item. */
export interface NodeCredential {
  readonly node: WorkflowNode
  readonly host: ExecutionHost
  readonly type: string
  readonly itemIndex: number
  readonly fields: JsonObject
}
