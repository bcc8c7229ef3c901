import {mkdirSync, readdirSync, readFileSync, writeFileSync} from 'node:fs'
import {dirname, join} from 'node:path'
import {gunzipSync} from 'node:zlib'
import {unzipSync} from 'fflate'
import pg from 'pg'
import {describe, expect, onTestFinished, test} from 'vitest'
import {SCHEMA_VERSION} from '../../src/lib/store/migrations.js'
import {operatorOf} from '../commands/operator.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, outputOf} from '../helpers/instance.js'
import {describeWith, startPostgres} from '../helpers/services.js'
import {FILE_TEXT, HOMES, PUBLIC_URL, readBack, SETTINGS} from './stored.js'

const formats = readdirSync(HOMES)
const unpacked = (format: string, name: string) => `${gunzipSync(readFileSync(join(HOMES, format, `${name}.gz`)))}`

async function create(env = {}) {
  const instance = await LocalInstance.create({...SETTINGS, ...env})
  onTestFinished(() => instance.remove())
  return instance
}

async function expectToGoOn(instance: LocalInstance, format: string, recording: string) {
  const {ids, stored} = JSON.parse(unpacked(format, recording))
  // In format 1 a call's tool was on the stack from the start. Now its trigger puts it there.
  if (format.includes('-run-1'))
    stored[`/executions/${ids.queuedTool}?includeData=true`]?.data.executionData.nodeExecutionStack.pop()
  // A success used to show only in the attempt that it continued. Now it shows in each one before it.
  const records = Object.values(stored).flatMap((answer) => (Array.isArray(answer.data) ? answer.data : answer))
  for (const attempt of records.filter(({id, status}) => id === ids.retried && status === 'error'))
    attempt.retrySuccessId = `${Number(ids.retried) + 2}`
  await instance.boot()
  const now = await readBack(instance, ids)
  expect(now).toMatchObject(stored)

  await instance.must('POST', '/queue/continue')
  const count = (key: string) => call(`${instance.url}/webhook/count`, {headers: {'x-key': key}})
  expect([(await count('guess')).status, (await count('sesame')).body]).toEqual([403, {n: 2, greeting: 'grüß 😀'}])

  const outputAtEnd = async (id: string, node: string) => {
    await operatorOf(instance).reaches(id, 'success')
    return outputOf(await instance.must('GET', `/executions/${id}?includeData=true`), node)[0]
  }
  const [{url}] = outputOf(now[`/executions/${ids.called}?includeData=true`], 'Link')
  await call(url.replace(PUBLIC_URL, instance.url), {json: {}})
  expect((await outputAtEnd(ids.called, 'Text')).data).toBe(FILE_TEXT.piece.repeat(FILE_TEXT.times))
  await instance.must('POST', `/executions/${ids.timed}/resume`, {})
  expect(await outputAtEnd(ids.timed, 'Set')).toEqual({woke: {order: 7}})
  if (!ids.each) return

  expect((await instance.api('POST', `/executions/${ids.retried}/retry`, {})).body.message).toMatch(
    'continued to success',
  )
  expect((await instance.must('GET', '/executions?unresolved=true')).data).not.toContainEqual(
    expect.objectContaining({id: ids.retried}),
  )
  expect((await instance.must('GET', '/executions?status=error')).data).toContainEqual(
    expect.objectContaining({id: ids.retried, resolution: 'resolved', failure: expect.anything()}),
  )

  const runsAtEnd = async (id: string) => {
    await operatorOf(instance).reaches(id, 'success')
    return (await instance.must('GET', `/executions/${id}?includeData=true`)).data.resultData.runData
  }
  for (const id of ['second', 'toolsChild'])
    await instance.must('POST', `/executions/${ids[id]}/resume`, {input: {from: id}})
  expect((await runsAtEnd(ids.each)).Sub).toMatchObject([
    {data: {main: [[{json: {from: 'first'}}, {json: {from: 'second'}}]]}},
  ])
  const toolRun = (json: object) => [{data: {ai_tool: [[{json}]]}}]
  expect(await runsAtEnd(ids.tool)).toMatchObject({Server: [{}], Ask: toolRun({from: 'toolsChild'})})
  expect(await runsAtEnd(ids.queuedTool)).toMatchObject({Server: [{}], echo: toolRun({response: 'got this'})})
}

test('every schema before this one has a recorded home', () => {
  const recorded = formats.map((format) => Number(format.split('-')[1]))
  for (let version = 1; version <= Math.max(1, SCHEMA_VERSION - 1); version++) expect(recorded).toContain(version)
})

describe('on SQLite', () => {
  test.each(formats)('a home of %s reads as it did, and its work goes on', async (format) => {
    const instance = await create()
    for (const [name, content] of Object.entries(unzipSync(readFileSync(join(HOMES, format, 'sqlite.zip'))))) {
      mkdirSync(dirname(join(instance.home, name)), {recursive: true})
      writeFileSync(join(instance.home, name), content)
    }
    await expectToGoOn(instance, format, 'sqlite.json')
  })
})

describeWith('postgres', 'on PostgreSQL', () => {
  test.each(formats)('a database of %s reads as it did, and its work goes on', async (format) => {
    const postgres = await startPostgres()
    onTestFinished(() => postgres.remove())
    const client = new pg.Client({host: '127.0.0.1', port: postgres.port, user: 'postgres'})
    await client.connect()
    await client.query(unpacked(format, 'postgres.sql')).finally(() => client.end())
    await expectToGoOn(await create({...postgres.env, N8N_ENCRYPTION_KEY: format}), format, 'postgres.json')
  })
})
