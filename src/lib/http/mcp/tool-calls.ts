import type {CallToolResult} from '@modelcontextprotocol/sdk/types.js'
import type {CallerResponse, Files} from '../../engine/host.js'
import type {OfferedTool} from '../../engine/tool.js'
import type {Admission} from '../../runtime/admission/admission.js'
import type {Launch} from '../../runtime/admission/launch.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import {textOf} from '../../runtime/callers/relay.js'
import type {Version} from '../../runtime/workflows/versions.js'
import {deferred} from '../../support/async.js'
import {BatonError, messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'

type ToolLaunch = Pick<Launch, 'version' | 'start' | 'headers'>

export interface ToolCallParts {
  readonly admission: Admission
  readonly callers: HeldCallers
  readonly files: Files
  readonly log: Logger
}

/** Runs each call of a tool as an execution, and waits for its result. */
export class ToolCalls {
  constructor(private readonly parts: ToolCallParts) {}

  /** Whatever goes wrong is an error result, which leaves the session usable. */
  run(launch: ToolLaunch, tool: OfferedTool, onAdmitted?: () => void): Promise<CallToolResult> {
    const {version} = launch
    const result = deferred<CallToolResult>()
    const fail = (error: unknown): void => result.resolve(this.failureOf(error, version))
    const answer = (response: CallerResponse): Promise<void> => this.resultOf(response).then(result.resolve, fail)
    const hold = this.parts.callers.hold({mode: 'tool', answer: tool.answer}, {answer})
    // Nothing that waits for the result refers to the call, which may be large.
    this.parts.admission.start({...launch, caller: hold.address, mode: 'webhook'}).then(({id}) => {
      hold.executionId = id
      onAdmitted?.()
    }, fail)
    return result.promise.finally(hold.release)
  }

  private async resultOf({status, body = ''}: CallerResponse): Promise<CallToolResult> {
    const text = await textOf(body, this.parts.files)
    return status === 200 ? {content: [{type: 'text', text}]} : failure(JSON.parse(text).message)
  }

  private failureOf(error: unknown, {workflowId}: Version): CallToolResult {
    if (error instanceof BatonError) return failure(error.message)
    this.parts.log.error(`A tool call failed: ${messageOf(error)}`, {workflowId})
    return failure('There was a problem executing the workflow')
  }
}

export function failure(text: string): CallToolResult {
  return {isError: true, content: [{type: 'text', text}]}
}
