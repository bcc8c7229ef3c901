import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {createRequire} from 'node:module'
import {json, text} from 'node:stream/consumers'
import type {DatabaseSettings} from '../../../config/database.js'
import type {Database} from '../../../store/database.js'
import type {ExecutionRow} from '../../../store/execution-row.js'
import {IN_MEMORY} from '../../../store/open.js'
import {find, isExecutionId, load} from '../../../store/queries/executions.js'
import {storedSizes} from '../../../store/queries/texts.js'
import {deferred} from '../../../support/async.js'
import {BatonError, type Refusal} from '../../../support/errors.js'
import {jsonPieces} from '../../../support/json-pieces.js'
import {LockTable} from '../../../transport/lock-table.js'
import {type ArgumentOf, perform, RESULT_DEPTH, type ResultOf, type Task, type TaskName} from './tasks.js'

/** A run object takes up to fifteen times its stored size in memory. */
const MAX_IN_PROCESS_BYTES = 2 * 2 ** 20
/** With this exit code, the last line of a reader's stderr is a `Refused`. */
export const REFUSED = 3

export interface ReaderRequest {
  readonly database: DatabaseSettings
  readonly task: Task
}

export type Refused = [refusal: Refusal, code: string, message: string]

/** A task's result, with the execution's row as it stood then or a moment before. */
export interface Reading<T> {
  readonly row: ExecutionRow
  readonly result: T
}

export type Pieces = AsyncIterable<string> | Iterable<string>

/** Reads stored runs for a process that serves others. A large one is decoded in a process of its own. */
export class StoredRuns {
  private readonly turns = new LockTable()

  constructor(
    private readonly database: Database,
    private readonly settings: DatabaseSettings,
  ) {}

  /** Gives nothing for an execution that does not exist. */
  async read<Name extends TaskName>(
    name: Name,
    id: string,
    argument?: ArgumentOf<Name>,
  ): Promise<Reading<ResultOf<Name>> | undefined> {
    const task = {name, id, argument}
    const row = await this.rowIfLarge(id)
    return row ? {row, result: (await json(this.apart(task))) as ResultOf<Name>} : this.here(task)
  }

  /** The JSON of the task `whole`, which may be far longer than what is stored. */
  async stream(id: string): Promise<Reading<Pieces> | undefined> {
    const task = {name: 'whole', id} as const
    const row = await this.rowIfLarge(id)
    if (row) return {row, result: this.apart(task)}
    const reading = await this.here(task)
    return reading && {row: reading.row, result: jsonPieces(reading.result, RESULT_DEPTH)}
  }

  private async rowIfLarge(id: string): Promise<ExecutionRow | undefined> {
    const {database, settings} = this
    if (settings.type === 'sqlite' && settings.file === IN_MEMORY) return undefined
    const [size] = isExecutionId(id) ? await database.read(() => storedSizes([id])) : []
    return size && size.bytes > MAX_IN_PROCESS_BYTES ? database.read(() => find(id)) : undefined
  }

  private async here<Name extends TaskName>(task: Task<Name>): Promise<Reading<ResultOf<Name>> | undefined> {
    const loaded = await this.database.read(() => load(task.id))
    return loaded && {row: loaded.row, result: await perform(task, loaded, this.database)}
  }

  /** One reader decodes at a time. Its turn ends with its first output, so a slow client holds up no other. */
  private async *apart(task: Task): AsyncGenerator<string> {
    const turn = deferred()
    const endTurn = this.turns.claim('reader', turn.resolve)
    try {
      await turn.promise
      for await (const piece of outputOfReader({database: this.settings, task})) {
        endTurn()
        yield piece
      }
    } finally {
      endTurn()
    }
  }
}

async function* outputOfReader(request: ReaderRequest): AsyncGenerator<string> {
  const entry = createRequire(import.meta.url).resolve('#dist/bundle/lib/runtime/data/stored-runs/reader.js')
  const reader = spawn(process.execPath, [entry])
  const ended = Promise.all([once(reader, 'close'), text(reader.stderr)])
  // Whatever goes wrong shows in how the reader ends.
  ended.catch(() => {})
  reader.stdin.on('error', () => {}).end(JSON.stringify(request))
  try {
    yield* reader.stdout.setEncoding('utf8')
    const [[code, signal], errors] = await ended
    if (code === 0) return
    if (code === REFUSED) throw new BatonError(...(JSON.parse(errors.split('\n').at(-1) ?? '') as Refused))
    const message = `Execution ${request.task.id} could not be read: its reader ended with ${signal ?? `code ${code}`}.`
    throw new BatonError('failed', 'unreadable-execution', message, {cause: errors})
  } finally {
    reader.kill()
  }
}
