import {buffer} from 'node:stream/consumers'
import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import type {Database} from '../../src/lib/store/database.js'
import {FileStore} from '../../src/lib/store/file-store.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {admit, admittingChild, claim, wake} from '../../src/lib/store/queries/admission.js'
import {
  childResultText,
  effectsOf,
  inheritEffects,
  saveChildResult,
  saveEffects,
} from '../../src/lib/store/queries/effects.js'
import {end} from '../../src/lib/store/queries/ending.js'
import {due, find} from '../../src/lib/store/queries/executions.js'
import {list} from '../../src/lib/store/queries/finding.js'
import {checkpoint, committingNode, pause} from '../../src/lib/store/queries/progress.js'
import {removeExecutions} from '../../src/lib/store/queries/pruning.js'
import {takeOverSleepers} from '../../src/lib/store/queries/recovery.js'
import {admitRetry, newestAttempt} from '../../src/lib/store/queries/retries.js'
import {bumpRevision, revisionNumber} from '../../src/lib/store/queries/state.js'
import {loadStaticData, mergeStaticData} from '../../src/lib/store/queries/static-data.js'
import {saveWorkflow} from '../../src/lib/store/queries/workflows.js'
import {change, row} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'
import {findingContract} from './finding.contract.js'

const log = createLogger({level: 'silent', format: 'text'})
const owner = {id: 'owner', label: 'worker\n'}
const saveOf = (state = '{}', fileIds: string[] = []) => ({state, segments: 0, fileIds})

/** The SQLite and PostgreSQL test files each call this with the settings of an empty database. */
const termsAt = (revision: number) => ({revision, isLimited: false, usualRecovery: 'off'})

export function storeContract(variables: () => Record<string, string>) {
  describe('finding and counting', () => findingContract(variables))

  const open = (more = {}) => openDatabase(readSettings({...variables(), ...more}).database, log)
  // Two connections stand for two processes.
  let one: Database
  let other: Database
  beforeAll(async () => {
    ;[one, other] = await Promise.all([open(), open()])
  })
  afterAll(() => Promise.all([one.close(), other.close()]))

  const execution = (more = {}) => ({
    workflowId: 'w',
    versionId: 'v',
    mode: 'webhook',
    priority: 100,
    at: 1000,
    save: saveOf(),
    ...more,
  })
  const add = async (more = {}, database = one) => (await database.write(() => admit(execution(more)))).id
  const finish = (id: string, more = {}, database = one) =>
    database.write((sheet) =>
      end(
        {id, workflowId: 'w', epoch: 0, from: 'running', status: 'success', at: 2000, mayHaveChildren: true, ...more},
        sheet,
      ),
    )
  const wait = (id: string, why: object) =>
    one.write(() => pause({id, epoch: 0, at: 1500, spentMs: 0, pause: why, save: saveOf()}))
  const statusOf = async (id: string) => (await other.read(() => find(id)))?.status
  const race = <T>(attempt: (database: Database) => Promise<T>) =>
    Promise.all(Array.from({length: 10}, (_, index) => attempt(index % 2 ? one : other)))

  const addWorkflow = (id: string) => {
    const workflow = {name: 'n', versionId: 'v', activeVersionId: null, publishedAt: null, details: '{}'}
    return one.write(() => saveWorkflow({...workflow, id, isArchived: 0, createdAt: 0, updatedAt: 0}))
  }
  const staticDataOf = async (id: string) => JSON.parse(await one.read(() => loadStaticData(id)))

  test('changes to different keys of static data are all kept, within a transaction and across them', async () => {
    await addWorkflow('static')
    const before = '{"global":{"old":1}}'
    await one.write(() => mergeStaticData({workflowId: 'static', before: '{}', after: before}))
    let count = 0
    await race((database) => {
      const after = JSON.stringify({global: {seen: {[count++]: true}}})
      return database.write(() => mergeStaticData({workflowId: 'static', before, after}))
    })
    expect(await staticDataOf('static')).toEqual({global: {seen: {...Array(10).fill(true)}}})
  })

  test("of nodes that read the same static data one commits its change, and that commit's repeat is no conflict", async () => {
    await addWorkflow('counter')
    const counted = {workflowId: 'counter', before: '{}', after: '{"global":{"n":1}}'}
    const attempts = await race(async (database) => {
      const query = committingNode(
        {id: await add({owner}), epoch: 0},
        saveOf(),
        {staticData: counted},
        {kind: 'items', items: []},
      )
      return {query, outcome: await database.write(query)}
    })
    expect(attempts.map(({outcome}) => outcome).sort()).toEqual([...Array(9).fill('conflict'), true])
    expect(await one.write(attempts.find(({outcome}) => outcome === true).query)).toBe(true)
    expect(await staticDataOf('counter')).toEqual({global: {n: 1}})
  })

  const retry = (id: string, database = one) =>
    database.writeAlone(function* () {
      const {firstAttempt, id: lastAttempt} = yield* newestAttempt(id)
      const continues = {firstAttempt, lastAttempt, nodeRuns: []}
      return yield* admitRetry(id, execution({owner, parent: {id, relation: 'retry'}, continues}))
    })

  test('of all the attempts at one piece of work, one runs at a time and none follows a success', async () => {
    const first = await add({hasFailed: {node: null, message: 'no'}})
    const [second, ...rivals] = (await race((database) => retry(first, database).catch(({message}) => message))).sort()
    expect(rivals).toEqual(Array(9).fill(`Execution ${first} is being continued as ${second}.`))
    await finish(second, {status: 'error', firstAttempt: first})
    const third = await retry(second)
    await expect(retry(first)).rejects.toThrow(`is being continued as ${third}`)
    await finish(third, {firstAttempt: first, discard: true})
    for (const id of [first, second]) await expect(retry(id)).rejects.toThrow(`was continued to success as ${third}`)
  })

  test('no attempt follows a success when the first attempt has been pruned', async () => {
    const first = await add({hasFailed: {node: null, message: 'no'}})
    const failed = await retry(first)
    await finish(failed, {status: 'error', firstAttempt: first})
    const succeeded = await retry(first)
    await finish(succeeded, {firstAttempt: first})
    await one.write(() => removeExecutions([Number(first)], 0))
    await expect(retry(failed)).rejects.toThrow(`was continued to success as ${succeeded}`)
  })

  test('writes that share a transaction each get their own row', async () => {
    const ids = await Promise.all(Array.from({length: 700}, (_, n) => add({workflowId: 'many', priority: n})))
    const rows = await other.read(() => list({workflowId: 'many'}, 1000))
    expect(new Map(rows.map(({id, priority}) => [id, priority]))).toEqual(new Map(ids.map((id, n) => [id, n])))
  })

  test('one bad write fails alone, not its batch', async () => {
    const outcomes = await Promise.allSettled([add(), add({mode: null}), add()])
    expect(outcomes.map(({status}) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled'])
    expect(await statusOf(outcomes[0].value)).toBe('new')
    expect(await statusOf(outcomes[2].value)).toBe('new')
  })

  test('the id of a deleted execution is never used again', async () => {
    const id = await add()
    await one.write(() => removeExecutions([Number(id)], 0))
    expect(Number(await add())).toBeGreaterThan(Number(id))
  })

  test('a key admits one execution, however many try at once', async () => {
    const ids = await race((database) => add({workflowId: 'keyed', key: {name: 'k', expiresAt: 9e12}}, database))
    expect(new Set(ids).size).toBe(1)
    expect(await one.read(() => list({workflowId: 'keyed'}, 10))).toHaveLength(1)
  })

  test('the admission of a child, repeated after a commit that went unheard, finds its own row', async () => {
    const parent = {id: await add({owner}), relation: 'awaited', epoch: 0}
    const admitting = (childKey: string) => admittingChild(execution({owner, parent, origin: {childKey}}), parent)
    const [first, sibling] = [admitting('Sub:0'), admitting('Sub:1')]
    const ids = [(await one.write(first)).id, (await one.write(sibling)).id, (await one.write(first)).id]
    expect([ids[2], new Set(ids).size]).toEqual([ids[0], 2])
  })

  test('a parent that was taken for lost can start no child', async () => {
    const parent = {id: await add({owner}), relation: 'awaited', epoch: 0}
    await finish(parent.id, {status: 'crashed'}, other)
    expect(await one.write(admittingChild(execution({owner, parent}), parent))).toBe('orphan')
    expect(await one.read(() => list({parentId: parent.id}, 1))).toEqual([])
  })

  test('nothing is admitted or claimed under a revision that has passed', async () => {
    const [id, before] = [await add(), await one.read(revisionNumber)]
    await other.writeAlone(() => bumpRevision())
    const admissions = await Promise.all(
      [before, before + 1, before].map((revision) => one.write(() => admit(execution({revision})))),
    )
    expect(admissions).toEqual([undefined, {id: expect.any(String), isRepeat: false}, undefined])
    expect(await one.write(() => claim({executionId: id, epoch: 0}, owner, termsAt(before), 1))).toBe('stale')
    expect(await statusOf(id)).toBe('new')
  })

  test('of many claims one wins, and gets the text that was stored', async () => {
    const state = JSON.stringify({b: '\0 \ud800 😀 {"x"} \\ NULL', a: 1})
    const [executionId, now] = [await add({save: saveOf(state)}), await one.read(revisionNumber)]
    const claims = await race((database) =>
      database.write(() => claim({executionId, epoch: 0}, owner, termsAt(now), 1)),
    )
    expect(claims.filter(Boolean)).toMatchObject([{state}])
    expect(await one.read(() => find(executionId))).toMatchObject({epoch: 1, holders: 'worker\n'})
  })

  test('the first final status stands', async () => {
    const id = await add({owner})
    const statuses = ['success', 'canceled', 'error', 'crashed']
    const endings = await Promise.all(statuses.map((status, n) => finish(id, {status}, n < 3 ? one : other)))
    expect(endings.filter(Boolean)).toHaveLength(1)
    expect(await statusOf(id)).toBe(statuses[endings.findIndex(Boolean)])
    expect(await one.write(() => checkpoint({id, epoch: 0}, saveOf()))).toBe(false)
  })

  test('a wait is due at its time, and of many wakes one wins', async () => {
    const id = await add({owner})
    await wait(id, {for: 'time', till: 5000})
    expect(await one.read(() => due(4999, undefined, 10))).toEqual([])
    expect(await one.read(() => due(5000, undefined, 10))).toEqual([{id: Number(id), epoch: 0, waitTill: 5000}])
    const wakes = await race((database) => database.write(() => wake({id, epoch: 0, wake: {kind: 'passThrough'}})))
    expect(wakes.filter(Boolean)).toMatchObject([{executionId: id, epoch: 1}])
  })

  test.each(['before', 'after'])('a parent wakes once when its children end %s it has paused', async (when) => {
    const id = await add({owner})
    const children = await race(() => add({owner, parent: {id, relation: 'awaited'}}))
    if (when === 'after') await wait(id, {for: 'children'})
    const endings = await Promise.all(
      children.map((child, n) =>
        finish(child, {toParent: {id, place: `Sub:0:${n}`, result: `${n}`, wake: true}}, n % 2 ? one : other),
      ),
    )
    const woken = when === 'after' ? endings.flatMap(({queued}) => queued) : [(await wait(id, {for: 'children'})).woken]
    expect(woken).toMatchObject([{executionId: id, epoch: 1}])
    expect(await one.read(() => effectsOf(id))).toHaveLength(10)
  })

  test.each([
    ['is taken over with its parent', 9000, 'waiting'],
    ['stays with an owner that has woken meanwhile', undefined, 'running'],
  ])('a row that sleeps in a Wait %s', async (_, sleepsTill, status) => {
    const parent = await add({owner})
    const id = await add({owner, parent: {id: parent, relation: 'awaited'}})
    await one.write(() => checkpoint({id, epoch: 0}, saveOf(), {}, 9000))
    const chain = [await other.read(() => find(id)), await other.read(() => find(parent))]
    await one.write(() => checkpoint({id, epoch: 0}, saveOf(), {}, sleepsTill))
    await other.write(() => takeOverSleepers(chain, 1))
    expect([await statusOf(id), await statusOf(parent)]).toEqual([status, status])
  })

  test('an ending cancels awaited descendants, spares detached ones, and admits the error run', async () => {
    const id = await add({owner})
    const child = await add({owner, parent: {id, relation: 'awaited'}})
    const grandchild = await add({parent: {id: child, relation: 'awaited'}})
    const detached = await add({parent: {id, relation: 'detached'}})
    const {queued} = await finish(id, {status: 'crashed', errorRun: execution({mode: 'error'})})
    const statuses = await Promise.all([child, grandchild, detached, queued[0].executionId].map(statusOf))
    expect(statuses).toEqual(['canceled', 'canceled', 'new', 'new'])
  })

  test.each(['database', 'filesystem'])('a file in the %s lasts as long as an execution uses it', async (place) => {
    const files = new FileStore(one, `${variables().BATON_HOME}/files`, place)
    const content = Buffer.alloc(1_200_000, 'é\0ÿ')
    const fileId = await files.write([content.subarray(0, 7), content.subarray(7)])
    const id = await add({save: saveOf('{}', [fileId])})
    await files.prune(9e12, 10)
    expect((await buffer(files.stream(fileId))).equals(content)).toBe(true)
    await one.write(() => removeExecutions([Number(id)], 0))
    await files.prune(9e12, 10)
    await expect(buffer(files.stream(fileId))).rejects.toThrow()
  })

  test.each([0, 2 ** 20, 2 ** 20 + 1])('a file of %d bytes comes back from the database whole', async (length) => {
    const files = new FileStore(one, '', 'database')
    const content = Buffer.alloc(length, 'abcdefg')
    expect((await buffer(files.stream(await files.write([content])))).equals(content)).toBe(true)
  })

  test('a table prefix keeps two instances apart, and a newer schema is refused', async () => {
    const second = await open({DB_TABLE_PREFIX: 'second_'})
    expect(await second.read(() => row('SELECT count(*) AS count FROM baton_execution'))).toEqual({count: 0})
    await second.write(() => change('UPDATE baton_schema SET version = 999'))
    await second.close()
    await expect(open({DB_TABLE_PREFIX: 'second_'})).rejects.toThrow('schema 999, from a newer baton')
  })

  test("a node run's effects are told from those of a node whose name begins like its places", async () => {
    const [lost, retry] = [await add(), await add()]
    const places = async (id: string) => (await other.read(() => effectsOf(id))).map(({place}) => place).sort()
    const noted = ['A:0:0', 'A:0:B:0:0'].map((place) => ({
      place,
      kind: 'repeatable',
      label: '',
      result: '1',
      fileIds: [],
    }))
    await one.write(() => saveEffects(lost, {dropped: [], noted}))
    await one.write(() => saveChildResult(lost, 'A:0:1', childResultText({link: {}, outputs: [], status: 'success'})))
    await one.write(() => saveChildResult(lost, 'A:0:2', childResultText({link: {}, error: {}, status: 'error'})))

    await one.write(() => inheritEffects(retry, {firstAttempt: lost, lastAttempt: lost, nodeRuns: ['A:0:']}))
    await one.write(() => saveEffects(lost, {dropped: ['A:0:'], noted: []}))

    expect(await places(retry)).toEqual(['A:0:0', 'A:0:1'])
    expect(await places(lost)).toEqual(['A:0:B:0:0'])
  })
}
