// The process in which `StoredRuns` has one task done on a large run. Its request is on stdin, and its result on stdout.

import {json} from 'node:stream/consumers'
import {pipeline} from 'node:stream/promises'
import {openDatabase} from '../../../store/open.js'
import {load} from '../../../store/queries/executions.js'
import {BatonError, messageOf} from '../../../support/errors.js'
import {jsonPieces} from '../../../support/json-pieces.js'
import {createLogger} from '../../../support/log.js'
import {REFUSED, type ReaderRequest, type Refused} from './stored-runs.js'
import {perform, RESULT_DEPTH} from './tasks.js'

async function resultOf({database: settings, task}: ReaderRequest): Promise<unknown> {
  const database = await openDatabase(settings, createLogger({level: 'silent', format: 'text'}), {create: false})
  try {
    const loaded = await database.read(() => load(task.id))
    if (!loaded) throw new BatonError('notFound', 'no-execution', `There is no execution ${task.id}.`)
    return await perform(task, loaded, database)
  } finally {
    await database.close()
  }
}

try {
  await pipeline(jsonPieces(await resultOf((await json(process.stdin)) as ReaderRequest), RESULT_DEPTH), process.stdout)
} catch (error) {
  const {refusal = 'failed', code = 'unreadable-execution'} = error instanceof BatonError ? error : {}
  process.stderr.write(JSON.stringify([refusal, code, messageOf(error)] satisfies Refused))
  process.exitCode = REFUSED
}
