import type {Caller, CallerResponse, Chunk} from '../../engine/host.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import type {Progress} from './progress.js'
import type {Stop} from './stop.js'

/** The caller of an execution that may be recovered. What it is told must stay true, so progress is committed first. */
export class SavingCaller implements Caller {
  constructor(
    private readonly caller: Caller,
    private readonly progress: Progress,
    private readonly stop: Stop,
  ) {}

  get isStreaming(): boolean {
    return this.caller.isStreaming
  }

  respond(response: CallerResponse): MaybePromise<void> {
    return this.onceSaved(() => this.caller.respond(response))
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    return this.onceSaved(() => this.caller.sendChunk(chunk))
  }

  private onceSaved(tell: () => MaybePromise<void>): MaybePromise<void> {
    const {progress, stop} = this
    const saving = progress.isUnsaved || progress.isSaving ? progress.saveSoon() : undefined
    // A run that has lost its claim may go on elsewhere, with other values.
    return andThen(saving, () => (stop.reason ? undefined : tell()))
  }
}
