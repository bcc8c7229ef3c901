import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {describe, expect, onTestFinished, test} from 'vitest'
import {MB} from '../../../src/lib/config/memory.js'
import {readSettings} from '../../../src/lib/config/settings.js'
import type {Memories} from '../../../src/lib/engine/memories.js'
import {Session} from '../../../src/lib/packages/child/kept/session.js'
import {encodeVector, VectorSearch} from '../../../src/lib/packages/child/kept/vectors.js'
import {StoredMemories} from '../../../src/lib/runtime/data/memories.js'
import {MemoryPruner} from '../../../src/lib/runtime/leader/memory-pruner.js'
import {openDatabase} from '../../../src/lib/store/open.js'
import {removeWorkflow} from '../../../src/lib/store/queries/workflows.js'
import {row} from '../../../src/lib/store/sql.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {TestClock} from '../../helpers/clock.js'

const DAY_MS = 86_400_000
export const silent = createLogger({level: 'silent', format: 'text'})

export const say = (memories: Memories, session: string, ...add: string[]) =>
  memories.changeSession({session, remove: [], add})
export const heard = async (memories: Memories, session: string, last?: number) =>
  (await memories.messages({session, last})).map(({json}) => json)
export const insert = (memories: Memories, key: string, vectors: Record<string, number[]>, replaces = false) =>
  memories.insert({
    key,
    replaces,
    dimensions: Object.values(vectors)[0]?.length ?? 0,
    documents: Object.entries(vectors).map(([json, vector]) => ({json, vector: encodeVector(vector)})),
  })
export const found = async (memories: Memories, key: string, query = [1, 0], search = new VectorSearch(), limit = 10) =>
  (await search.nearest(memories, key, query, limit)).map(({json}) => json)

function sessionOver(memories: Memories, session: string) {
  return new Session<{text: string}>({
    read: async (last) =>
      (await memories.messages({session, last})).map(({position, json}) => ({position, message: {text: json}})),
    change: (remove, added) => memories.changeSession({session, remove, add: added.map(({text}) => text)}),
  })
}

/** The SQLite and PostgreSQL test files each call this with what gives the settings of an empty database. */
export function memoriesContract(variables: () => Record<string, string>) {
  /** Two connections stand for two processes that run the workflow `w`. */
  async function open(more = {}) {
    const home = mkdtempSync(join(tmpdir(), 'baton-memories-'))
    const settings = readSettings({BATON_HOME: home, ...variables(), ...more})
    const [database, second] = [
      await openDatabase(settings.database, silent),
      await openDatabase(settings.database, silent),
    ]
    onTestFinished(() => Promise.all([database.close(), second.close()]).then(() => rmSync(home, {recursive: true})))
    const warnings: string[] = []
    const parts = {
      settings,
      database,
      clock: new TestClock(),
      log: {...silent, warn: (text) => void warnings.push(text)},
    }
    const count = async (table: string) => (await database.read(() => row(`SELECT count(*) AS n FROM ${table}`))).n
    return {
      ...parts,
      warnings,
      one: new StoredMemories('w', parts),
      other: new StoredMemories('w', {...parts, database: second}),
      stranger: new StoredMemories('stranger', parts),
      prune: () => new MemoryPruner(parts).prune(new AbortController().signal),
      rowsLeft: async () => [await count('baton_memory'), await count('baton_memory_entry')],
    }
  }

  describe('a chat session', () => {
    test('is the same in every process, and apart from other keys and workflows', async () => {
      const {one, other, stranger} = await open()
      const odd = `a\0${'😀'.repeat(5000)}`
      await say(one, 'a', '1', '2')
      await say(other, 'a', '3')
      await say(one, odd, 'odd')
      expect([await heard(other, 'a'), await heard(one, 'a', 2)]).toEqual([
        ['1', '2', '3'],
        ['2', '3'],
      ])
      expect([await heard(one, odd), await heard(one, 'b'), await heard(stranger, 'a')]).toEqual([['odd'], [], []])
    })

    test('keeps every turn, each in one piece, when two processes write at once', async () => {
      const {one, other} = await open()
      const turns = Array.from({length: 30}, (_, index) => `${index}`)
      await Promise.all(turns.map((turn, index) => say(index % 2 ? one : other, 'a', turn, turn)))
      const messages = await heard(one, 'a')
      const questions = messages.filter((_, index) => index % 2 === 0)
      expect(messages).toEqual(questions.flatMap((turn) => [turn, turn]))
      expect(questions.sort()).toEqual(turns.sort())
    })

    test('that is cleared and partly added again is never seen empty, and keeps what arrived meanwhile', async () => {
      const {one, other} = await open()
      await say(one, 'a', '1', '2', '3')
      const session = sessionOver(one, 'a')
      const messages = await session.all()
      await say(other, 'a', 'meanwhile')
      await session.clear()
      for (const message of messages.slice(0, -1)) await session.add([message])
      expect(await heard(other, 'a')).toEqual(['1', '2', '3', 'meanwhile'])
      await session.flush()
      expect(await heard(other, 'a')).toEqual(['1', '2', 'meanwhile'])
    })

    test('that is cleared unread holds only what is added afterwards', async () => {
      const {one} = await open()
      await say(one, 'a', 'old')
      const session = sessionOver(one, 'a')
      for (const text of ['first', 'second']) {
        await session.clear()
        await session.add([{text}])
        expect(await heard(one, 'a')).toEqual([text])
      }
    })

    test('forgets its oldest messages past their number or size, and refuses a turn that could never fit', async () => {
      const {one} = await open({BATON_CHAT_MEMORY_MAX_MESSAGES: '3'})
      await say(one, 'a', '1', '2')
      await say(one, 'a', '3', '4')
      expect(await heard(one, 'a')).toEqual(['2', '3', '4'])
      await expect(say(one, 'a', 'x'.repeat(9 * MB))).rejects.toThrow(/take 9 MB.*holds 8 MB/)
      await say(one, 'a', 'x'.repeat(8 * MB - 1))
      expect((await heard(one, 'a')).map((text) => text[0])).toEqual(['4', 'x'])
    })

    test('is removed when all are too large and it is the longest unused', async () => {
      const {one, clock, prune, warnings} = await open({BATON_CHAT_MEMORY_MAX_SIZE: '0.01'})
      for (const session of ['a', 'b', 'c']) {
        await say(one, session, 'x'.repeat(5000))
        clock.advance(DAY_MS)
      }
      await heard(one, 'a')
      await prune()
      expect(await Promise.all(['a', 'b', 'c'].map(async (each) => (await heard(one, each)).length))).toEqual([1, 0, 1])
      expect(warnings).toEqual([expect.stringContaining('BATON_CHAT_MEMORY_MAX_SIZE')])
    })
  })

  describe('a vector store', () => {
    test('gives any workflow the most similar first, equals by age, with scores that have lost no precision', async () => {
      const {one, stranger} = await open()
      await insert(one, 'k', {zero: [0, 0], far: [-1, 0], near: [0.1, 0.3], same: [2, 0]})
      await insert(stranger, 'k', {later: [4, 0]})
      const matches = await new VectorSearch().nearest(stranger, 'k', [1, 0], 4)
      expect(matches).toEqual([
        {json: 'same', score: 1},
        {json: 'later', score: 1},
        {json: 'near', score: 0.1 / Math.sqrt(0.1 * 0.1 + 0.3 * 0.3)},
        {json: 'far', score: -1},
      ])
      expect(await found(one, 'unknown')).toEqual([])
    })

    test('keeps every document when two processes insert at once', async () => {
      const {one, other} = await open()
      const names = Array.from({length: 10}, (_, index) => `n${index}`)
      await Promise.all(names.map((name, index) => insert(index % 2 ? one : other, 'k', {[name]: [1, index]})))
      expect(await found(one, 'k')).toEqual(names)
    })

    test('is read once by a host, and after that only what is new or does not fit there', async () => {
      const {one} = await open()
      const wide = (lean: number) => [1, lean, ...new Array(2 ** 16 - 2).fill(0)]
      await insert(one, 'k', {a: wide(3), b: wide(2), c: wide(1)})
      const [vectors, counts] = [one.vectors.bind(one), []]
      one.vectors = (range) => {
        counts.push(range.count)
        return vectors(range)
      }
      const [roomy, small] = [new VectorSearch(), new VectorSearch(600_000)]
      const reads = async (search: VectorSearch) => [await found(one, 'k', wide(0), search, 1), counts.splice(0)]
      expect([await reads(roomy), await reads(roomy)]).toEqual([
        [['c'], [2, 1]],
        [['c'], []],
      ])
      expect([await reads(small), await reads(small)]).toEqual([
        [['c'], [2, 1]],
        [['c'], [1]],
      ])
      await insert(one, 'k', {d: wide(0)})
      expect(await reads(roomy)).toEqual([['d'], [1]])
    })

    test('that is replaced during a search is searched again', async () => {
      const {one, other, prune} = await open()
      await insert(one, 'k', {old: [1, 0]})
      const documents = one.documents.bind(one)
      one.documents = async (selection) => {
        one.documents = documents
        await insert(other, 'k', {new: [0, 1]}, true)
        await prune()
        return documents(selection)
      }
      expect(await found(one, 'k')).toEqual(['new'])
    })

    test('refuses vectors of another length until it is cleared', async () => {
      const {one} = await open()
      await insert(one, 'k', {two: [1, 0]})
      await expect(insert(one, 'k', {three: [1, 0, 0]})).rejects.toThrow(/of 2 dimensions, and these have 3/)
      await expect(found(one, 'k', [1, 0, 0])).rejects.toThrow(/of 2 dimensions, and the query has 3/)
      await insert(one, 'k', {}, true)
      await insert(one, 'k', {three: [1, 0, 0]})
      expect(await found(one, 'k', [1, 0, 0])).toEqual(['three'])
    })

    test('refuses what does not fit beside the others, and loses nothing by that', async () => {
      const {one} = await open({N8N_VECTOR_STORE_MAX_MEMORY: '0.01'})
      const [half, whole] = ['x'.repeat(6000), 'x'.repeat(12_000)]
      await insert(one, 'k', {[half]: [1, 0]})
      await expect(insert(one, 'other', {[half]: [1, 0]})).rejects.toThrow(/do not fit in the 0.01 MB/)
      await expect(insert(one, 'k', {[whole]: [1, 0]}, true)).rejects.toThrow(/do not fit/)
      expect([await found(one, 'k'), await found(one, 'other')]).toEqual([[half], []])
      await insert(one, 'k', {[`${half}!`]: [1, 0]}, true)
      expect(await found(one, 'k')).toEqual([`${half}!`])
    })
  })

  test('what is neither read nor written for 30 days is removed, and a store with a warning', async () => {
    const {one, clock, prune, warnings, rowsLeft} = await open()
    for (const key of ['read', 'unread']) await Promise.all([say(one, key, 'hi'), insert(one, key, {note: [1, 0]})])
    const read = (key: string) => Promise.all([heard(one, key), found(one, key)])
    clock.advance(29 * DAY_MS)
    await prune()
    await read('read')
    clock.advance(2 * DAY_MS)
    await prune()
    expect([await read('read'), await read('unread')]).toEqual([
      [['hi'], ['note']],
      [[], []],
    ])
    expect([warnings, await rowsLeft()]).toEqual([[expect.stringContaining('"unread"')], [2, 2]])
  })

  test('nothing expires where the limits are turned off', async () => {
    const {one, clock, prune, rowsLeft} = await open({BATON_CHAT_MEMORY_MAX_AGE: '0', N8N_VECTOR_STORE_TTL_HOURS: '-1'})
    await Promise.all([say(one, 'a', 'hi'), insert(one, 'k', {note: [1, 0]})])
    clock.advance(5000 * DAY_MS)
    await prune()
    expect(await rowsLeft()).toEqual([2, 2])
  })

  test("a workflow's sessions and own stores go with it, and shared stores stay", async () => {
    const {one, stranger, database, prune, rowsLeft} = await open()
    await say(one, 'a', ...new Array(600).fill('mine'))
    await say(stranger, 'a', 'theirs')
    for (const key of ['w__own', 'shared']) await insert(one, key, {note: [1, 0]})
    await database.write(() => removeWorkflow('w'))
    expect([await heard(one, 'a'), await found(one, 'w__own')]).toEqual([[], []])
    await prune()
    expect([await heard(stranger, 'a'), await found(stranger, 'shared')]).toEqual([['theirs'], ['note']])
    expect(await rowsLeft()).toEqual([2, 2])
  })
}
