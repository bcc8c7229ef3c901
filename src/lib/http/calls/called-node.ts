import type {HttpSettings} from '../../config/http.js'
import type {CallerResponse, Files} from '../../engine/host.js'
import {toolsBeneath} from '../../engine/plan.js'
import type {ConnectedTool} from '../../engine/tool.js'
import type {CallContext, EarlierCall, Receipt} from '../../engine/trigger.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import type {Earlier} from '../../runtime/data/stored-runs/tasks.js'
import type {EnvironmentParts} from '../../runtime/execution/node-environment.js'
import {TriggerNode} from '../../runtime/triggers/trigger-node.js'
import type {AwaitedCall} from '../../runtime/waits/pauses.js'
import type {Deployment} from '../../runtime/workflows/deployment.js'
import type {MaybePromise} from '../../support/async.js'
import type {JsonObject} from '../../support/json.js'
import type {Graph} from '../../workflow/graph.js'
import type {IncomingCall} from './incoming-call.js'
import {sendOnward} from './onward.js'
import {type ReceiptParts, Receipts} from './receipts.js'

/** What calls of workflows are served from. */
export interface CallParts extends ReceiptParts {
  readonly files: Files
  readonly deployment: Deployment
  readonly environment: EnvironmentParts
  readonly callers: HeldCallers
}

/** What a node is given to make sense of a call. */
export class CalledNode extends TriggerNode implements CallContext {
  readonly settings: HttpSettings
  readonly pause: number | undefined
  readonly receipts: Receipts
  private readonly kept: JsonObject | undefined

  constructor(
    readonly call: IncomingCall,
    {planned, version, earlier}: Pick<AwaitedCall, 'planned' | 'version'> & {readonly earlier?: Earlier},
    parts: CallParts,
    /** Of the execution, if the node is one that waits. */
    epoch?: number,
  ) {
    super(planned, version, parts.environment, {earlier})
    this.settings = parts.settings.http
    this.pause = epoch
    this.kept = earlier?.kept
    this.receipts = earlier ? Receipts.ofExecution(earlier.executionId, parts) : new Receipts(version.workflowId, parts)
  }

  get graph(): Graph {
    return this.version.plan.graph
  }

  override parameters(json?: JsonObject): MaybePromise<JsonObject> {
    return this.kept ?? super.parameters(json)
  }

  onward(executionId: string): CallerResponse {
    return sendOnward(this.parts.resumeUrls.forPages(executionId), this.call.headers)
  }

  tools(): ConnectedTool[] {
    return toolsBeneath(this.version.plan, this.node.name)
  }

  recall(receipt: Receipt): Promise<EarlierCall | undefined> {
    return this.receipts.recall(receipt, this.call)
  }
}
