import {afterAll, beforeAll, expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {createRunExecutionData} from '../../src/lib/engine/run-object.js'
import {findExecutions} from '../../src/lib/runtime/data/stored-runs/search.js'
import {StoredRuns} from '../../src/lib/runtime/data/stored-runs/stored-runs.js'
import {readStats} from '../../src/lib/runtime/observe/stats.js'
import {backfillExecutions} from '../../src/lib/store/backfill.js'
import type {Database} from '../../src/lib/store/database.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {admit} from '../../src/lib/store/queries/admission.js'
import {end} from '../../src/lib/store/queries/ending.js'
import {countUnresolved, failuresOf} from '../../src/lib/store/queries/failures.js'
import {count, list} from '../../src/lib/store/queries/finding.js'
import {checkpoint} from '../../src/lib/store/queries/progress.js'
import {removeExecutions} from '../../src/lib/store/queries/pruning.js'
import {joinRetrying} from '../../src/lib/store/queries/retries.js'
import {coarsenTallies, overdueTallies, talliesSince} from '../../src/lib/store/queries/tallies.js'
import {RunEncoder} from '../../src/lib/store/run-codec.js'
import {change, rows} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const owner = {id: 'owner', label: 'worker\n'}

/** Finding and counting executions. The SQLite and PostgreSQL test files each call this. */
export function findingContract(variables: () => Record<string, string>) {
  const settings = () => readSettings({...variables(), DB_TABLE_PREFIX: 'finding_'}).database
  const open = () => openDatabase(settings(), createLogger({level: 'silent', format: 'text'}))
  let database: Database
  let other: Database
  beforeAll(async () => {
    ;[database, other] = [await open(), await open()]
  })
  afterAll(() => Promise.all([database.close(), other.close()]))

  const runWith = (item = {json: {}}, resultData = {}) => {
    const run = createRunExecutionData({node: 'Start', items: [[item]]})
    Object.assign(run.resultData, resultData)
    return run
  }
  const start = async (workflowId: string, {run = runWith(), ...more} = {}) => {
    const save = new RunEncoder(run).inline()
    const execution = {workflowId, versionId: 'v', mode: 'webhook', priority: 1, at: 0, owner, save, ...more}
    return (await database.write(() => admit(execution))).id
  }
  const ending = (workflowId: string, id: string, status: string, more = {}) => ({
    ...{id, workflowId, status, epoch: 0, from: 'running', at: 0},
    ...more,
  })
  const finish = (...what: Parameters<typeof ending>) => database.write((sheet) => end(ending(...what), sheet))
  const ended = async (workflowId: string, status: string, more = {}) => {
    const id = await start(workflowId, more)
    await finish(workflowId, id, status, more)
    return id
  }
  const found = async (filter: object, limit = 1000) =>
    (await database.read(() => list(filter, limit))).map(({id}) => id).reverse()

  test('a range of times is exact, also where ids are out of order, and a failure counts when it failed', async () => {
    const times = Array.from({length: 40}, (_, index) => index * 20_000 + (index % 3 === 0 ? 50_000 : 0))
    const ids = []
    for (const at of times) ids.push(await ended('times', 'success', {at}))
    await database.write(() => removeExecutions(ids.splice(10, 9).map(Number), 0))
    times.splice(10, 9)
    for (const since of [0, 50_000, 300_000, 470_000, 900_000]) {
      const filter = {workflowId: 'times', since, until: since + 200_000}
      const expected = ids.filter((_, index) => times[index] >= since && times[index] <= filter.until)
      expect([await found(filter), await database.read(() => count(filter, 99))]).toEqual([expected, expected.length])
    }
    const late = await start('times', {at: 900_000})
    await finish('times', late, 'error', {at: DAY})
    expect(await found({workflowId: 'times', since: DAY})).toEqual([late])
    expect(await found({workflowId: 'times'}, 2)).toEqual([ids.at(-1), late])
    expect(await database.read(() => count({workflowId: 'times'}, 5))).toBe(5)
  })

  test('custom data is found by its newest value from the save that has it, and goes with its execution', async () => {
    const run = runWith()
    const [id, encoder] = [await start('data'), new RunEncoder(run)]
    const twin = await ended('data', 'success', {run: runWith(undefined, {metadata: {order: '2', shop: 'b'}})})
    const having = (data: object) => found({data: Object.entries(data)})
    for (const order of ['1', '2']) {
      Object.assign(run.resultData.metadata, {order, shop: "a'%"})
      const save = encoder.append()
      await database.write(() => checkpoint({id, epoch: 0}, save))
    }
    expect(encoder.append().customData).toBeUndefined()
    expect([await having({order: '1'}), await having({order: '2'})]).toEqual([[], [id, twin]])
    expect([await having({order: '2', shop: "a'%"}), await having({order: '2', shop: 'b'})]).toEqual([[id], [twin]])
    await finish('data', id, 'success', {save: encoder.inline(), discard: true})
    await database.write(() => removeExecutions([Number(twin)], 0))
    expect(await database.read(() => rows('SELECT * FROM baton_custom_data'))).toEqual([])
  })

  test('a failure and its retries count once, until one is under way or has succeeded, saved or not', async () => {
    const before = await database.read(countUnresolved)
    const first = await ended('retries', 'crashed')
    const child = await ended('retries', 'error', {parent: {id: first, relation: 'awaited'}})
    const continues = {firstAttempt: first, lastAttempt: first, nodeRuns: []}
    const retry = () => start('retries', {parent: {id: first, relation: 'retry'}, continues})
    const expectUnresolved = async (ids: string[], resolutionOfFirst?: string) => {
      expect(await found({workflowId: 'retries', unresolved: true})).toEqual(ids)
      expect(await database.read(countUnresolved)).toBe(before + ids.length)
      expect((await database.read(() => failuresOf([first])))[0]?.resolution).toBe(resolutionOfFirst)
    }
    await expectUnresolved([first], 'unresolved')
    expect((await database.read(() => failuresOf([child])))[0].resolution).toBe('awaited')
    const stopped = await retry()
    await expectUnresolved([], 'retrying')
    await finish('retries', stopped, 'canceled')
    await expectUnresolved([first], 'unresolved')
    const again = await retry()
    await finish('retries', again, 'error')
    await expectUnresolved([again], 'retried')
    await finish('retries', await retry(), 'success', {firstAttempt: first, discard: true})
    await expectUnresolved([], 'resolved')
    await database.write(() => removeExecutions([Number(first)], 0))
    await expectUnresolved([])
  })

  test('search text stays text, and is looked for only in the values of items and in errors', async () => {
    const texts = ['100%', 'a_b', `it's "so"`, 'C:\\new', 'Größe 東京', 'a.*(b', 'two\nlines', 4711]
    const ids = []
    for (const text of texts) ids.push(await ended('search', 'success', {run: runWith({json: {field: [{text}]}})}))
    const file = {json: {}, binary: {data: {data: 'QUJD', mimeType: 'text/plain', fileName: 'invoice.txt'}}}
    const withFile = await start('search', {run: runWith(file)})
    const lost = await ended('search', 'crashed', {error: {name: 'Crash', message: 'ran out of memory'}})
    const large = await start('search', {run: runWith({json: {text: `${'x'.repeat(1.2e6)}needle`}})})
    await Promise.all(Array.from({length: 300}, () => start('search')))
    const parts = {database, storedRuns: new StoredRuns(database, settings())}
    const search = async (search: string) => {
      const matches = []
      for (let before: string; ; ) {
        const {rows, next} = await findExecutions({workflowId: 'search', search, before}, 1, parts)
        matches.push(...rows.map(({id}) => id))
        if (!next) return matches
        before = next
      }
    }
    for (const [index, text] of ['%', '_', `'s "`, '\\', 'GRÖßE 東', '.*(', 'o\nl', '471'].entries())
      expect([text, await search(text)]).toEqual([text, [ids[index]]])
    expect([await search('Invoice'), await search('of memory'), await search('needle')]).toEqual([
      [withFile],
      [lost],
      [large],
    ])
    for (const text of ['QUJD', 'field', 'nodeExecutionStack', 'Start']) expect(await search(text)).toEqual([])
  })

  const statsOf = async (id: string, since = 0) =>
    (await readStats(database, {since, now: 200 * DAY})).find(({workflowId}) => workflowId === id)

  test('tallies count each ending once: across processes, in a failed batch, unsaved, and when merged', async () => {
    const at = 100 * DAY
    const ids = await Promise.all(Array.from({length: 101}, () => start('tally')))
    const runData = {
      Model: [{startTime: at, executionTime: 7, metadata: {tokenUsage: {inputTokens: 2, outputTokens: 3}}}],
      Quick: [{startTime: at, executionTime: 1}],
    }
    const endOne = (index: number) => (sheet) =>
      end(
        ending('tally', ids[index], index < 10 ? 'error' : 'success', {
          at,
          runData,
          durationMs: 10 * (index + 1),
          discard: true,
        }),
        sheet,
      )
    await database.write(endOne(0))
    const spoiled = database.write(function* (sheet) {
      yield* endOne(100)(sheet)
      yield* change('no such statement')
    })
    const writes = Array.from({length: 100}, (_, index) => (index % 2 ? database : other).write(endOne(index)))
    await Promise.all([expect(spoiled).rejects.toThrow(), ...writes])
    const expected = {
      runs: 100,
      failed: 10,
      p50Ms: 500,
      p95Ms: 950,
      tokens: 500,
      slowestNode: {name: 'Model', meanMs: 7},
    }
    expect(await statsOf('tally')).toMatchObject(expected)
    expect(await statsOf('tally', at + MINUTE)).toBeUndefined()

    const coarsenAt = async (now: number) => {
      const overdue = await database.read(() => overdueTallies(now, 500))
      if (overdue) await database.write(() => coarsenTallies(overdue)).then(() => coarsenAt(now))
    }
    for (const [age, span] of [
      [3 * MINUTE, MINUTE],
      [4 * HOUR, HOUR],
      [5 * DAY, DAY],
    ]) {
      await coarsenAt(at + age)
      expect(await database.read(() => talliesSince(at))).toMatchObject([{startsAt: at, endsAt: at + span}])
      expect(await statsOf('tally')).toMatchObject(expected)
    }
    // An ending that waited out an outage finds the row of its minute gone.
    await database.write(endOne(100))
    expect((await statsOf('tally')).runs).toBe(101)
    await coarsenAt(at + 92 * DAY)
    expect(await statsOf('tally')).toBeUndefined()
  })

  test('executions from before the tables that find them are found and counted, beside a damaged one', async () => {
    const error = {name: 'NodeApiError', message: 'Service unavailable', httpCode: '503'}
    const failed = await ended('old', 'error', {run: runWith(undefined, {error, lastNodeExecuted: 'Ship'})})
    const noted = await ended('old', 'success', {run: runWith(undefined, {metadata: {order: 'old\0'}})})
    await ended('old', 'crashed', {save: {state: '{"metadata":{"', segments: 0, fileIds: []}})
    await database.writeAlone(function* () {
      for (const table of ['failure', 'custom_data', 'tally']) yield* change(`DELETE FROM baton_${table}`)
      yield* backfillExecutions()
    })
    expect(await found({data: [['order', 'old\0']]})).toEqual([noted])
    const failure = {node: 'Ship', message: '503 Service unavailable'}
    expect(await database.read(() => failuresOf([failed]))).toMatchObject([failure])
    expect(await statsOf('old')).toMatchObject({runs: 3, failed: 2, errors: [{...failure, count: 1}]})
  })

  test('earlier executions are tallied as coarsely as their age asks', async () => {
    const now = 400 * DAY + 12 * HOUR
    for (const age of [100 * DAY, 5 * DAY + HOUR, 5 * DAY, 5 * HOUR - MINUTE, 5 * HOUR - 2 * MINUTE, MINUTE, 0])
      await ended('aged', 'success', {at: now - age})
    await database.writeAlone(function* () {
      for (const table of ['failure', 'tally']) yield* change(`DELETE FROM baton_${table}`)
      yield* backfillExecutions()
    })
    const tallies = (await database.read(() => talliesSince(0))).filter(({workflowId}) => workflowId === 'aged')
    const spans = tallies.map(({startsAt, endsAt}) => endsAt - startsAt).sort((a, b) => a - b)
    expect(spans).toEqual([MINUTE, MINUTE, HOUR, DAY])
    expect(await database.read(() => overdueTallies(now, 1))).toBeUndefined()
    expect((await statsOf('aged')).runs).toBe(6)
  })

  test('a spell of retrying lasts while its own retries run, and no later retry brings it back', async () => {
    const since = 500 * DAY
    const join = (at: number) => database.write(() => joinRetrying(at, at))
    const retryAt = async (at: number) =>
      start('spell', {at, parent: {id: await ended('spell', 'error'), relation: 'retry'}})
    await join(since)
    const own = await retryAt(since + 10)
    expect(await join(since + HOUR)).toBe(since)
    await finish('spell', own, 'error', {at: since + HOUR})
    await retryAt(since + DAY)
    expect(await join(since + DAY + 10)).toBe(since + DAY + 10)
  })
}
