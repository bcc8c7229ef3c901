import {setTimeout as sleep} from 'node:timers/promises'
import {createParser, type EventSourceMessage} from 'eventsource-parser'
import type {LiveEvent} from '../../runtime/observe/live-events.js'
import {untilAborted} from '../../support/async.js'
import {BatonError} from '../../support/errors.js'
import {type ApiClient, path} from './client.js'
import {patiently} from './waiting.js'

const RECONNECT_MS = 100

/** Hands over each event of an execution once, through the loss of a main, until its end or until `signal` aborts. */
export async function watch(
  api: ApiClient,
  id: string,
  signal: AbortSignal,
  onEvent: (event: LiveEvent) => void,
): Promise<void> {
  let lastId: string | undefined
  let hasEnded = false
  const isOver = (): boolean => hasEnded || signal.aborted
  const take = ({id: eventId, event: type, data}: EventSourceMessage): void => {
    if (isOver()) return
    lastId = eventId
    hasEnded = type === 'end'
    onEvent({type, data: JSON.parse(data)} as LiveEvent)
  }
  const open = async (): Promise<AsyncIterable<Buffer> | Buffer[]> =>
    isOver()
      ? []
      : api.stream('GET', path`/executions/${id}/events`, {headers: lastId ? {'last-event-id': lastId} : {}})
  const readAll = async (): Promise<void> => {
    while (!isOver()) {
      await read(await patiently(open), take)
      if (!isOver()) await sleep(RECONNECT_MS)
    }
  }
  await untilAborted(signal, readAll())
}

/** A connection that breaks is a stream that ends early. */
async function read(
  body: AsyncIterable<Buffer> | Buffer[],
  onEvent: (event: EventSourceMessage) => void,
): Promise<void> {
  const [parser, decoder] = [createParser({onEvent}), new TextDecoder()]
  try {
    for await (const bytes of body) parser.feed(decoder.decode(bytes, {stream: true}))
  } catch (error) {
    if (!(error instanceof BatonError) || error.refusal !== 'unavailable') throw error
  }
}
