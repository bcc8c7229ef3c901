import {setMaxListeners} from 'node:events'
import {toRunError} from '../engine/errors.js'
import {type Deferred, deferred} from '../support/async.js'
import type {RunError} from '../workflow/items.js'

/** Declares one method. `Back` is what its handler may call on the caller for as long as the call lasts. */
export interface Method<Request, Result, Back = Record<never, never>> {
  readonly request: Request
  readonly result: Result
  readonly back: Back
}

type Part<M, Name extends keyof Method<unknown, unknown>> =
  M extends Method<unknown, unknown, unknown> ? M[Name] : never

/** The other process, or within a handler, the one that made this call. */
export interface Peer<Methods> {
  /** Aborts when the caller no longer wants the result, or is gone. */
  readonly signal: AbortSignal
  call<Name extends keyof Methods & string>(
    name: Name,
    request: Part<Methods[Name], 'request'>,
    back?: Handlers<Part<Methods[Name], 'back'>>,
    signal?: AbortSignal,
  ): Promise<Part<Methods[Name], 'result'>>
}

export type Handlers<Methods> = {
  readonly [Name in keyof Methods]: (
    request: Part<Methods[Name], 'request'>,
    caller: Peer<Part<Methods[Name], 'back'>>,
  ) => Part<Methods[Name], 'result'> | Promise<Part<Methods[Name], 'result'>>
}

export type Message =
  /** With `within`, it calls back into the receiver's own call of that id. */
  | {
      readonly kind: 'call'
      readonly id: number
      readonly within?: number
      readonly name: string
      readonly request: unknown
    }
  | {readonly kind: 'result'; readonly id: number; readonly result: unknown}
  | {readonly kind: 'failure'; readonly id: number; readonly error: RunError}
  | {readonly kind: 'abort'; readonly id: number}

type AnyHandlers = Readonly<Record<string, ((request: unknown, caller: unknown) => unknown) | undefined>>

/** Calls in both directions between two processes. */
export class CallChannel<Theirs, Ours = Record<never, never>> {
  private readonly made = new Map<number, {readonly outcome: Deferred<unknown>; readonly back?: unknown}>()
  private readonly served = new Map<number, AbortController>()
  private readonly closing = new AbortController()
  private lastId = 0
  readonly peer: Peer<Theirs> = this.peerFor(undefined, this.closing.signal)

  constructor(
    private readonly send: (message: Message) => void,
    private readonly handlers: Handlers<Ours>,
  ) {}

  receive(message: Message): void {
    const {kind, id} = message
    if (kind === 'call') void this.serve(message)
    else if (kind === 'abort') this.served.get(id)?.abort(new Error('The execution was stopped'))
    else if (kind === 'result') this.made.get(id)?.outcome.resolve(message.result)
    else this.made.get(id)?.outcome.reject(Object.assign(new Error(), message.error))
  }

  /** Fails every call that is open, and every later one. */
  close(reason: Error): void {
    this.closing.abort(reason)
    for (const {outcome} of this.made.values()) outcome.reject(reason)
    for (const controller of this.served.values()) controller.abort(reason)
  }

  private peerFor<Methods>(within: number | undefined, signal: AbortSignal): Peer<Methods> {
    const call = async (name: string, request: unknown, back?: unknown, stop?: AbortSignal): Promise<unknown> => {
      this.closing.signal.throwIfAborted()
      stop?.throwIfAborted()
      const [id, outcome] = [++this.lastId, deferred<unknown>()]
      const abort = (): void => {
        this.send({kind: 'abort', id})
        // A call that is stopped may still report. One that is overdue may never, and is not kept open for that.
        if (stop?.reason?.name === 'TimeoutError') outcome.reject(stop.reason)
      }
      this.made.set(id, {outcome, back})
      stop?.addEventListener('abort', abort)
      try {
        this.send({kind: 'call', id, within, name, request})
        return await outcome.promise
      } finally {
        this.made.delete(id)
        stop?.removeEventListener('abort', abort)
      }
    }
    return {signal, call} as Peer<Methods>
  }

  private async serve({id, within, name, request}: Message & {kind: 'call'}): Promise<void> {
    const controller = new AbortController()
    setMaxListeners(0, controller.signal)
    this.served.set(id, controller)
    try {
      const handlers = (within === undefined ? this.handlers : this.made.get(within)?.back) as AnyHandlers | undefined
      const handle = handlers?.[name]
      if (!handle) throw new Error(`The node asked for ${name} after it had finished`)
      this.send({kind: 'result', id, result: await handle(request, this.peerFor(id, controller.signal))})
    } catch (error) {
      this.send({kind: 'failure', id, error: toRunError(error)})
    } finally {
      this.served.delete(id)
    }
  }
}
