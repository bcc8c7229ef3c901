import {execa} from 'execa'
import {expect, onTestFinished, test} from 'vitest'
import {chain, nodes} from '../helpers/instance.js'
import {describeWith, freePort, startPostgres} from '../helpers/services.js'
import {acme, packagesFolder} from '../packages/installed.js'

const BATON_PACKAGES = packagesFolder(['n8n-nodes-acme'])
const LIBRARY = new URL('../../dist/index.js', import.meta.url).href

/** Gives what the body returns. It resolves only if the program then ends by itself, so nothing may be left open. */
async function inProgram(settings: object, body: string): Promise<unknown> {
  const input = `
    const baton = await (await import('${LIBRARY}')).createInstance({settings: ${JSON.stringify(settings)}})
    const result = await (async () => {${body}})()
    await baton.close()
    console.log(JSON.stringify(result))`
  const {stdout} = await execa(process.execPath, ['--input-type=module'], {input, timeout: 20_000})
  return JSON.parse(stdout)
}

const importing = (...rest: object[]): string =>
  `const [id] = await baton.import([${JSON.stringify(chain([nodes.called(), ...rest]))}])`

test('closing takes in a port that was asked for just before it', async () => {
  const N8N_PORT = `${await freePort()}`
  const body = 'return (await Promise.all([baton.listen(), baton.close()]))[0]'
  expect(await inProgram({N8N_PORT}, body)).toBe(`http://127.0.0.1:${N8N_PORT}`)
})

test('closing lets a run finish that was asked for just before it', async () => {
  const body = `${importing()}; return (await Promise.all([baton.run(id), baton.close()]))[0].status`
  expect(await inProgram({}, body)).toBe('success')
})

test('a program ends by itself after a hosted node', async () => {
  const body = `${importing(acme('acme', {}, {typeVersion: 1}))}; return (await baton.run(id)).output`
  expect(await inProgram({BATON_PACKAGES}, body)).toEqual([{old: true}])
})

describeWith('postgres', 'with PostgreSQL', () => {
  test('a program that stores there, and has a node query it, ends by itself', async () => {
    const postgres = await startPostgres()
    onTestFinished(() => postgres.remove())
    const data = {host: '127.0.0.1', port: postgres.port, database: 'postgres', user: 'postgres', password: 'none'}
    const query = nodes.node('Query', 'postgres', 2.5, {operation: 'executeQuery', query: 'SELECT 1 AS one'})
    const body = `
      await baton.request('POST', '/credentials', ${JSON.stringify({name: 'db', type: 'postgres', data})})
      ${importing({...query, credentials: {postgres: {name: 'db'}}})}
      const {error, output} = await baton.run(id)
      return error ?? output`
    expect(await inProgram({...postgres.env, N8N_ENCRYPTION_KEY: 'key'}, body)).toEqual([{one: 1}])
  })
})
