// What is the same in every call of a node, such as its workflow, crosses to a package host once.

import {copyFields, isJsonObject} from '../support/json.js'

/** Past this many, their ids are used again, which bounds the host's memory as workflows come and go. */
const MAX_KEPT = 500

const marked = new WeakSet<object>()

/** Stands for a lasting value. It holds the value the first time. */
export type Reference = [field: string, id: number, value?: object]

/** Says that the value will never change. That is heeded where it is a field of a request or a result. */
export function lasting<T extends object>(value: T): T {
  marked.add(value)
  return value
}

/** One end's memory of the lasting values that have crossed, in both directions. Messages must arrive in order. */
export class LastingValues {
  private readonly sent = new Map<object, number>()
  private readonly received: object[] = []

  /** Gives the message with references in the place of its payload's lasting fields. */
  abridge<Message extends {readonly payload?: unknown}>(message: Message): Message {
    const {payload} = message
    if (!isJsonObject(payload) || ArrayBuffer.isView(payload)) return message
    const fields = Object.keys(payload).filter((field) => marked.has(payload[field] as object))
    if (fields.length === 0) return message
    const references = fields.map((field) => this.referenceTo(field, payload[field] as object))
    const rest = copyFields(payload)
    for (const field of fields) rest[field] = undefined
    return Object.assign({references}, message, {payload: rest})
  }

  restore(payload: unknown, references: readonly Reference[] = []): unknown {
    for (const [field, id, value] of references) {
      if (value) this.received[id] = value
      Reflect.set(payload as object, field, this.received[id])
    }
    return payload
  }

  /** For when a message could not be sent. */
  forgetSent(): void {
    this.sent.clear()
  }

  private referenceTo(field: string, value: object): Reference {
    const known = this.sent.get(value)
    if (known !== undefined) return [field, known]
    if (this.sent.size >= MAX_KEPT) this.sent.clear()
    this.sent.set(value, this.sent.size)
    return [field, this.sent.size - 1, value]
  }
}
