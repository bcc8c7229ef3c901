import {setMaxListeners} from 'node:events'
import {deserialize, serialize} from 'node:v8'
import {toRunError} from '../engine/errors.js'
import {type Deferred, deferred} from '../support/async.js'
import {copyFields} from '../support/json.js'
import {Roster} from '../support/roster.js'
import type {RunError} from '../workflow/items.js'
import {LastingValues, type Reference} from './lasting.js'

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

/** A call with `within` calls back into the receiver's own call of that id. */
type Message = {readonly id: number; readonly payload?: unknown; readonly references?: Reference[]} & (
  | {readonly kind: 'call'; readonly name: string; readonly within?: number}
  | {readonly kind: 'result' | 'failure' | 'abort'}
)

/** A message as it waits for the end of the turn. */
export type Parcel = Message | Uint8Array

type AnyHandlers = Readonly<Record<string, ((request: unknown, caller: unknown) => unknown) | undefined>>
type Call = (name: string, request: unknown, back?: unknown, stop?: AbortSignal) => Promise<unknown>

/** The other end of one call. Its signal is made on first read, since most handlers want none. */
class Caller {
  private controller: AbortController | undefined
  private reason: Error | undefined

  constructor(readonly call: Call) {}

  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController()
      setMaxListeners(0, this.controller.signal)
      if (this.reason) this.controller.abort(this.reason)
    }
    return this.controller.signal
  }

  abort(reason: Error): void {
    this.reason ??= reason
    this.controller?.abort(reason)
  }
}

/** Calls in both directions between two processes. The messages of one turn of the event loop travel together. */
export class CallChannel<Theirs, Ours = Record<never, never>> {
  private readonly made = new Roster<number, {readonly outcome: Deferred<unknown>; readonly back?: unknown}>()
  private readonly served = new Roster<number, Caller>()
  private readonly lasting = new LastingValues()
  private readonly otherEnd = this.callerOf(undefined)
  private readonly unsent: Parcel[] = []
  private closedBy: Error | undefined
  private lastId = 0
  readonly peer = this.otherEnd as unknown as Peer<Theirs>

  constructor(
    private readonly write: (parcels: Parcel[]) => void,
    private readonly handlers: Handlers<Ours>,
  ) {}

  receive(parcels: readonly Parcel[]): void {
    for (const parcel of parcels) {
      const message: Message = parcel instanceof Uint8Array ? deserialize(parcel) : parcel
      const {kind, id} = message
      const payload = this.lasting.restore(message.payload, message.references)
      if (kind === 'call') void this.serve(message, payload)
      else if (kind === 'abort') this.served.get(id)?.abort(new Error('The execution was stopped'))
      else if (kind === 'result') this.made.get(id)?.outcome.resolve(payload)
      else this.made.get(id)?.outcome.reject(Object.assign(new Error(), payload as RunError))
    }
  }

  /** Writes what would otherwise wait for the end of the turn. */
  flush(): void {
    if (this.unsent.length > 0) this.write(this.unsent.splice(0))
  }

  /** Fails every call that is open, and every later one. */
  close(reason: Error): void {
    this.closedBy ??= reason
    this.otherEnd.abort(reason)
    for (const {outcome} of this.made.values()) outcome.reject(reason)
    for (const caller of this.served.values()) caller.abort(reason)
  }

  private callerOf(within: number | undefined): Caller {
    return new Caller(async (name, request, back, stop) => {
      if (this.closedBy) throw this.closedBy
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
        this.send({kind: 'call', id, within, name, payload: request})
        return await outcome.promise
      } finally {
        this.made.delete(id)
        stop?.removeEventListener('abort', abort)
      }
    })
  }

  private async serve({id, within, name}: Message & {kind: 'call'}, request: unknown): Promise<void> {
    const caller = this.callerOf(id)
    this.served.set(id, caller)
    try {
      const handlers = (within === undefined ? this.handlers : this.made.get(within)?.back) as AnyHandlers | undefined
      const handle = handlers?.[name]
      if (!handle) throw new Error(`The node asked for ${name} after it had finished`)
      this.send({kind: 'result', id, payload: await handle(request, caller)})
    } catch (error) {
      this.send({kind: 'failure', id, payload: toRunError(error)})
    } finally {
      this.served.delete(id)
    }
  }

  /** Throws for what cannot be serialized. */
  private send(message: Message): void {
    try {
      if (this.unsent.push(parcelOf(this.lasting.abridge(message))) === 1) setImmediate(() => this.flush())
    } catch (error) {
      this.lasting.forgetSent()
      throw error
    }
  }
}

/**
 * A message must not show later changes, and two calls that were given one object must each get their own. So it is
 * serialized at once and alone, unless it is flat, as most are, and a shallow copy does as well.
 */
function parcelOf(message: Message): Parcel {
  const {payload, references = []} = message
  if (isPrimitive(payload)) return message
  const isFlat =
    Object.getPrototypeOf(payload) === Object.prototype && Object.values(payload as object).every(isPrimitive)
  if (!isFlat || references.some(([, , value]) => value)) return serialize(message)
  return copyFields(message, {payload: copyFields(payload as object)})
}

function isPrimitive(value: unknown): boolean {
  return value == null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
}
