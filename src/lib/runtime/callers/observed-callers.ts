import type {Caller, CallerResponse, Chunk} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import type {Clock} from '../../support/clock.js'
import type {Observer} from '../observe/events.js'

/** Tells an execution's observers of the chunks that its caller is sent. */
export class ObservedCaller implements Caller {
  constructor(
    private readonly caller: Caller,
    private readonly observe: Observer,
  ) {}

  get isStreaming(): boolean {
    return this.caller.isStreaming
  }

  respond(response: CallerResponse): MaybePromise<void> {
    return this.caller.respond(response)
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    const observing = this.observe({type: 'chunk', chunk})
    return andThen(this.caller.sendChunk(chunk), () => observing)
  }
}

/** The caller of a chat run, who is only ever reached through live events, and so gets whatever a node says as chunks. */
export class ChatCaller implements Caller {
  readonly isStreaming = true
  private hasStreamed = false

  constructor(
    private readonly run: RunExecutionData,
    private readonly observe: Observer,
    private readonly clock: Clock,
  ) {}

  /** A node that streams also responds, with the same words. */
  respond({body}: CallerResponse): void {
    if (!this.hasStreamed && typeof body === 'string' && body) {
      const nodeName = this.run.executionData.nodeExecutionStack[0]?.node ?? ''
      const runIndex = this.run.resultData.runData[nodeName]?.length ?? 0
      const metadata = {nodeName, runIndex, itemIndex: 0, timestamp: this.clock.now()}
      void this.sendChunk({type: 'begin', metadata})
      void this.sendChunk({type: 'item', content: body, metadata})
      void this.sendChunk({type: 'end', metadata})
    }
    this.hasStreamed = false
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    this.hasStreamed = true
    return this.observe({type: 'chunk', chunk})
  }
}
