import {CLOSING, formatCursor, parseCursor} from '../../runtime/observe/cursor.js'
import {journalKey} from '../../runtime/observe/journal.js'
import {Watcher} from '../../runtime/observe/watcher.js'
import {find} from '../../store/queries/executions.js'
import {found, messageOf} from '../../support/errors.js'
import {endWhenRevoked} from './access.js'
import {withoutSignatures} from './link-masking.js'
import {type Route, route} from './route.js'

export const eventRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/executions/{id}/events',
    summary: "Follow an execution's node runs, chunks and end as server-sent events. Last-Event-ID resumes them",
    async handle({params: {id}, caller, headers, openEvents}, parts) {
      const lastId = headers['last-event-id']?.toString() || undefined
      const cursor = parseCursor(lastId)
      // An execution that was not saved lives on in its journal for a while.
      if (!lastId)
        found((await parts.database.read(() => find(id))) ?? (await parts.cache.read(journalKey(id))), 'execution', id)
      const stream = openEvents()
      endWhenRevoked(stream, {caller, headers}, parts.apiKeys)
      try {
        if (cursor.closing === CLOSING.end) return
        for await (const {type, data} of new Watcher(id, cursor, parts).events(stream.signal)) {
          const json = JSON.stringify(data)
          await stream.send(type, caller.isReadOnly ? withoutSignatures(json) : json, formatCursor(cursor))
          if (stream.signal.aborted) return
        }
      } catch (error) {
        // The client finds no end, and asks again.
        if (!stream.signal.aborted) parts.log.warn(`Live events broke off: ${messageOf(error)}`, {executionId: id})
      } finally {
        stream.end()
      }
    },
  }),
]
