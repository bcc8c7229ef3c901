import {createHash} from 'node:crypto'
import type {History} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import {advance, clear, remember} from '../../store/queries/history.js'

/** One workflow's history. */
export function historyOf(workflowId: string, database: Database): History {
  return {
    async add(scope, values, maxEntries) {
      const digests = values.map((value) => createHash('sha256').update(value).digest('base64url'))
      return database.write(() => remember({workflowId, scope}, digests, maxEntries))
    },
    async advance(scope, next) {
      return database.writeAlone(() => advance({workflowId, scope}, next))
    },
    async clear(scope) {
      await database.writePatiently(() => clear({workflowId, scope}))
    },
  }
}
