import {BatonError} from '../../support/errors.js'

/** The events that close a stream, in their order. */
export const CLOSING = {open: 0, gap: 1, failure: 2, end: 3} as const

/** How much a watcher has been told. It is each event's id, so that any main can go on from it. */
export interface Cursor {
  /** The `executionIndex` of the next node run. */
  nodes: number
  /** The first epoch whose wait has not been told. */
  epoch: number
  /** The last of the closing events that has been told. */
  closing: number
  /** The next entry of the journal. */
  position: number
  logId: string
}

export function formatCursor({nodes, epoch, closing, position, logId}: Cursor): string {
  return [nodes, epoch, closing, position, logId].join('-')
}

export function parseCursor(id = '0-0-0-0-'): Cursor {
  const [, nodes, epoch, closing, position, logId] = /^(\d{1,12})-(\d{1,12})-([0-3])-(\d{1,12})-(\w*)$/.exec(id) ?? []
  if (logId === undefined)
    throw new BatonError('invalid', 'invalid-request', 'Last-Event-ID is not the id of an event.')
  return {nodes: Number(nodes), epoch: Number(epoch), closing: Number(closing), position: Number(position), logId}
}
