import type {Caller, CallerResponse, Chunk} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import type {Journal} from '../observe/journal.js'

/** Copies a caller's chunks to the journal. */
export class RecordedCaller implements Caller {
  constructor(
    private readonly journal: Journal,
    private readonly caller: Caller,
  ) {}

  get isStreaming(): boolean {
    return this.caller.isStreaming
  }

  respond(response: CallerResponse): MaybePromise<void> {
    return this.caller.respond(response)
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    this.journal.add({type: 'chunk', data: chunk})
    return andThen(this.caller.sendChunk(chunk), () => this.journal.untilRoom())
  }
}

/** The caller of a chat run, who is only ever reached through the journal, and so gets whatever a node says as chunks. */
export class ChatCaller implements Caller {
  readonly isStreaming = true
  private hasStreamed = false

  constructor(
    private readonly journal: Journal,
    private readonly run: RunExecutionData,
  ) {}

  /** A node that streams also responds, with the same words. */
  respond({body}: CallerResponse): void {
    if (!this.hasStreamed && typeof body === 'string' && body) {
      const nodeName = this.run.executionData.nodeExecutionStack[0]?.node ?? ''
      const runIndex = this.run.resultData.runData[nodeName]?.length ?? 0
      const metadata = {nodeName, runIndex, itemIndex: 0, timestamp: Date.now()}
      this.journal.add({type: 'chunk', data: {type: 'begin', metadata}})
      this.journal.add({type: 'chunk', data: {type: 'item', content: body, metadata}})
      this.journal.add({type: 'chunk', data: {type: 'end', metadata}})
    }
    this.hasStreamed = false
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    this.hasStreamed = true
    this.journal.add({type: 'chunk', data: chunk})
    return this.journal.untilRoom()
  }
}
