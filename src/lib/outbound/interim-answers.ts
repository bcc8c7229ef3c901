// RFC 9110 has a client pass over a "100 Continue" that it did not ask for, and some servers send one to every POST.
// undici drops the connection instead, so interim answers are taken off the socket before it reads them.
import {subscribe, unsubscribe} from 'node:diagnostics_channel'
import {maxHeaderSize} from 'node:http'
import type {Socket} from 'node:net'
import type {buildConnector} from 'undici'

const STATUS_LENGTH = 'HTTP/1.1 100'.length
const INTERIM = /^HTTP\/1\.[01] 1(?!01)/
const END_OF_HEAD = '\r\n\r\n'
const REQUEST_SENT = 'undici:client:sendHeaders'

/** Listens to every undici in the process until it is closed, and acts only on the connections that it was given. */
export class InterimAnswers {
  private readonly sockets = new WeakSet<Socket>()

  constructor() {
    subscribe(REQUEST_SENT, this.onRequestSent)
  }

  skippedOn(connect: buildConnector.connector): buildConnector.connector {
    return (target, done) =>
      connect(target, (...outcome) => {
        if (outcome[1]) this.sockets.add(outcome[1])
        done(...outcome)
      })
  }

  close(): void {
    unsubscribe(REQUEST_SENT, this.onRequestSent)
  }

  /** A connection carries one request at a time, so what it receives next is the start of this one's answer. */
  private readonly onRequestSent = (message: unknown): void => {
    const {socket} = message as {socket: Socket}
    if (this.sockets.has(socket)) skipToFinalAnswer(socket)
  }
}

function skipToFinalAnswer(socket: Socket): void {
  let held: Buffer | undefined
  socket.prependListener('readable', function skip(): void {
    const arrived: Buffer | null = socket.read()
    if (!arrived) return
    held = held ? Buffer.concat([held, arrived]) : arrived
    while (INTERIM.test(held.toString('latin1', 0, STATUS_LENGTH)) && held.length <= maxHeaderSize + arrived.length) {
      const end = held.indexOf(END_OF_HEAD)
      if (end < 0) return
      held = held.subarray(end + END_OF_HEAD.length)
    }
    if (held.length < STATUS_LENGTH) return
    socket.off('readable', skip).unshift(held)
  })
}
