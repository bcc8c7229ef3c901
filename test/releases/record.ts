// Records what a released baton stores, for homes.test.ts to open ever after:
//   npx tsx test/releases/record.ts BUILT_CHECKOUT schema-1-run-1
import {execFileSync} from 'node:child_process'
import {mkdirSync, readdirSync, readFileSync, writeFileSync} from 'node:fs'
import {join, resolve} from 'node:path'
import {gzipSync} from 'node:zlib'
import {Client} from '@modelcontextprotocol/sdk/client/index.js'
import {StreamableHTTPClientTransport} from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import {zipSync} from 'fflate'
import {ai, echo, serveTools, use} from '../helpers/clients.js'
import {Instance, nodes} from '../helpers/instance.js'
import {findProgram, startPostgres} from '../helpers/services.js'
import {FILE_TEXT, HOMES, PUBLIC_URL, readBack, SETTINGS} from './stored.js'

const [checkout, format] = process.argv.slice(2)
const folder = join(HOMES, format)
/** Keeps the recording machine's name and paths out of what is stored. */
const ANONYMOUS = [
  '--stack-trace-limit=0',
  `--import=data:text/javascript,${encodeURIComponent("import os from 'node:os'; import m from 'node:module'; os.hostname = () => 'host'; m.syncBuiltinESMExports()")}`,
]

async function fill(instance: Instance) {
  const {hook, code, node, link, pause, set, fail} = nodes
  const key = await instance.credential('httpHeaderAuth', {name: 'x-key', value: 'sesame'})
  await instance.must('POST', '/variables', {key: 'GREETING', value: 'grüß 😀'})
  const count = code(
    "const kept = $getWorkflowStaticData('global'); kept.n = (kept.n ?? 0) + 1; return [{json: {...kept}}]",
  )
  const guarded = {...hook('lastNode', {path: 'count', authentication: 'headerAuth'}), ...key}
  const toFile = node('File', 'convertToFile', 1.1, {operation: 'toText', sourceProperty: 'text'})
  const fromFile = [code("return $('File').all()"), node('Text', 'extractFromFile', 1, {operation: 'text'})]
  const flows = {
    finished: [[guarded, count, set('{n: $json.n, greeting: $vars.GREETING}')], 'success'],
    failed: [[hook(), fail('out of stock')], 'error'],
    called: [
      [
        hook('onReceived'),
        set(`{text: '${FILE_TEXT.piece}'.repeat(${FILE_TEXT.times})}`),
        toFile,
        link(),
        pause(),
        ...fromFile,
      ],
      'waiting',
    ],
    timed: [
      [
        hook('onReceived'),
        node('Sleep', 'wait', 1.1, {amount: 30_000, unit: 'days'}),
        set("{woke: $('Hook').item.json.body}"),
      ],
      'waiting',
    ],
  }
  const ids = {}
  for (const [name, [chain, status]] of Object.entries(flows)) {
    const workflow = await instance.deploy(chain)
    await fetch(workflow.url, {
      method: 'POST',
      headers: {'x-key': 'sesame', 'content-type': 'application/json'},
      body: '{"order": 7}',
    })
    ids[name] = (await workflow.reach(status))[0].id
  }
  return {...ids, retried: await retryToSuccess(instance), ...(await leaveMidway(instance))}
}

/** Gives the first of three attempts. */
async function retryToSuccess(instance: Instance) {
  const workflow = await instance.deploy([
    nodes.hook(),
    nodes.code("if (!$vars.OPEN) throw new Error('shut'); return items"),
  ])
  await workflow.call()
  const [first] = await workflow.reach('error')
  const second = await instance.must('POST', `/executions/${first.id}/retry`, {})
  await instance.must('POST', '/variables', {key: 'OPEN', value: 'yes'})
  await instance.must('POST', `/executions/${second.id}/retry`, {})
  return first.id
}

/** A parent with one of two children ended, a tool that awaits a child, and a call of a tool that has not begun. */
async function leaveMidway(instance: Instance) {
  const {hook, called, pause, set, split, sub} = nodes
  const child = await instance.deploy([called(), pause(), set('$json.body')])
  const parent = await instance.deploy([
    hook('onReceived'),
    set('{n: [1, 2]}'),
    split('n'),
    sub(child.id, {mode: 'each'}),
  ])
  await parent.call()
  const [[first, second], [each]] = [await child.reach('waiting', 2), await parent.reach('waiting')]
  await instance.must('POST', `/executions/${first.id}/resume`, {input: {from: 'first'}})
  await child.reach('success')

  const server = await serveTools(instance, [ai('Ask', 'toolWorkflow', 2.2, {workflowId: child.id}), echo])
  const client = new Client({name: 'test', version: '1'})
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url)))
  await use(client, 'Ask', {input: 'why'})
  const [[tool], [, toolsChild]] = [await server.reach('waiting'), await child.reach('waiting', 2)]
  await instance.must('POST', '/queue/pause')
  use(client, 'echo', {input: 'this'}).catch(() => {})
  const [queuedTool] = await server.reach('new')
  await client.close()
  return {each: each.id, second: second.id, tool: tool.id, toolsChild: toolsChild.id, queuedTool: queuedTool.id}
}

async function record(name: string, env: object, keep: (instance: Instance) => void) {
  const instance = await Instance.create({...SETTINGS, ...env, N8N_WEBHOOK_URL: PUBLIC_URL})
  instance.program = [process.execPath, ...ANONYMOUS, resolve(checkout, 'bin/run.js')]
  try {
    await instance.launch()
    const ids = await fill(instance)
    writeFileSync(
      join(folder, `${name}.json.gz`),
      gzipSync(JSON.stringify({ids, stored: await readBack(instance, ids)})),
    )
    await instance.halt('SIGTERM')
    keep(instance)
  } finally {
    await instance.remove()
  }
}

mkdirSync(folder, {recursive: true})
await record('sqlite', {}, ({home}) => {
  const names = ['baton.sqlite', 'encryption-key', ...readdirSync(join(home, 'files')).map((name) => `files/${name}`)]
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(home, name))]))
  writeFileSync(join(folder, 'sqlite.zip'), zipSync(files))
})
const postgres = await startPostgres()
await record('postgres', {...postgres.env, N8N_ENCRYPTION_KEY: format}, () => {
  const flags = ['-h', '127.0.0.1', '-p', `${postgres.port}`, '-U', 'postgres', '--inserts', '--no-owner']
  const dump = execFileSync(findProgram('pg_dump'), flags, {encoding: 'utf8', maxBuffer: 2 ** 26})
  // Without comments and psql's own commands, any client can run it.
  writeFileSync(join(folder, 'postgres.sql.gz'), gzipSync(dump.replace(/^(--|\\).*\n/gm, '')))
}).finally(() => postgres.remove())
