import {type ChildProcess, spawn} from 'node:child_process'
import {randomUUID} from 'node:crypto'
import {once} from 'node:events'
import {mkdtempSync, rmSync} from 'node:fs'
import {createServer, type IncomingHttpHeaders} from 'node:http'
import type {AddressInfo} from 'node:net'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {buffer} from 'node:stream/consumers'
import {setTimeout as sleep} from 'node:timers/promises'
import {BIN, runBinary, runHere} from './command.js'
import {CACHE, freePort} from './services.js'

export {BIN}
export const API_KEY = 'test-api-key'

/** These end the process that they run in. */
const ROLES = ['start', 'hypervisor', 'worker', 'webhook']
/** The benchmark uses these helpers too, and times what they wait for. */
const IS_BENCHMARK = !process.env.VITEST

type Env = Record<string, string | undefined>

interface CommandOptions {
  readonly env?: Env
  readonly stdin?: string | Buffer
  /** Runs the real binary: for a test of its exit or its pipes, or of a command that must overlap other work. */
  readonly ownProcess?: boolean
}

/** Waits until `probe` gives something truthy, and gives that. A throw counts as "not yet". */
export async function until<T>(probe: () => T | Promise<T>, timeout = 40_000) {
  let cause: unknown
  const start = Date.now()
  // Most probes are requests, which take processor time from what they wait for, so a long wait looks less often.
  const pause = () => sleep(IS_BENCHMARK ? 25 : Math.min(10 + (Date.now() - start) / 8, 150))
  for (; Date.now() < start + timeout; await pause()) {
    try {
      const value = await probe()
      if (value) return value as Exclude<T, false | undefined | null | 0 | ''>
    } catch (error) {
      cause = error
    }
  }
  throw new Error(`Still waiting for ${probe}`, {cause})
}

/** One process of the real binary. */
export class Process {
  readonly child: ChildProcess
  readonly exited: Promise<number | null>
  log = ''

  constructor([program, ...args]: string[], env: Env, cwd: string) {
    // A group of its own, so that whatever it forks can be ended with it.
    this.child = spawn(program, args, {env, cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe']})
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on('data', (text) => {
        this.log = (this.log.length > 4_000_000 ? this.log.slice(-1_000_000) : this.log) + text
      })
    }
    this.exited = once(this.child, 'close').then(([code]) => code)
  }

  get pid() {
    return this.child.pid as number
  }

  get isAlive() {
    return this.child.exitCode === null && this.child.signalCode === null
  }

  /** SIGKILL takes the whole group at once, as a power cut would. Gives the exit code. */
  stop(signal: NodeJS.Signals = 'SIGKILL') {
    if (this.isAlive) process.kill(signal === 'SIGKILL' ? -this.pid : this.pid, signal)
    return this.exited
  }
}

/** A data folder and a port, with the processes that serve them. */
export class Instance {
  readonly processes: Process[] = []
  /** The benchmark also runs n8n this way. */
  program = [process.execPath, BIN]
  apiKey = API_KEY

  protected constructor(
    readonly home: string,
    readonly url: string,
    readonly env: Env,
  ) {}

  /** Starts nothing yet. */
  static async create(env: Env = {}) {
    const [home, port] = [mkdtempSync(join(tmpdir(), 'baton-test-')), await freePort()]
    const url = `http://127.0.0.1:${port}`
    return new Instance(home, url, {
      PATH: process.env.PATH,
      HOME: home,
      BATON_HOME: home,
      BATON_API_KEY: API_KEY,
      GENERIC_TIMEZONE: 'UTC',
      N8N_LISTEN_ADDRESS: '127.0.0.1',
      N8N_PORT: `${port}`,
      N8N_WEBHOOK_URL: url,
      // Node 22 and later keep compiled code there. The benchmark times a start without it.
      ...(!IS_BENCHMARK && {NODE_COMPILE_CACHE: join(CACHE, 'compiled')}),
      ...env,
    })
  }

  static async start(args: string[] = ['start'], env: Env = {}) {
    const instance = await Instance.create(env)
    await instance.launch(args).catch(async (error) => {
      await instance.remove()
      throw error
    })
    return instance
  }

  /** Starts one more process, and waits until it is ready. */
  async launch(args: string[] = ['start'], more: Env = {}) {
    const health = args[0] === 'worker' && {
      QUEUE_HEALTH_CHECK_ACTIVE: 'true',
      QUEUE_HEALTH_CHECK_PORT: `${await freePort()}`,
    }
    const env = {...this.env, ...health, ...more}
    const started = new Process([...this.program, ...args], env, this.home)
    this.processes.push(started)
    const readiness = `http://127.0.0.1:${env.QUEUE_HEALTH_CHECK_PORT ?? env.N8N_PORT}/healthz/readiness`
    await until(async () => !started.isAlive || (await fetch(readiness)).ok, 120_000)
    if (!started.isAlive) throw new Error(`baton ${args[0]} exited with ${await started.exited}:\n${started.log}`)
    return started
  }

  /** Runs a command to its end, off a terminal, and in this process unless it needs one of its own. */
  command(args: string[], {env = {}, stdin = '', ownProcess = false}: CommandOptions = {}) {
    const invocation = {args, env: {...this.env, ...env}, cwd: this.home, stdin}
    const needsProcess = ownProcess || IS_BENCHMARK || ROLES.includes(args[0]) || invocation.env.NODE_OPTIONS
    return needsProcess ? runBinary(invocation) : runHere(invocation)
  }

  get log() {
    return this.processes.map(({log}) => log).join('')
  }

  /** Ends the processes and keeps the data. Gives their exit codes. */
  halt(signal?: NodeJS.Signals) {
    return Promise.all(this.processes.map((each) => each.stop(signal)))
  }

  async remove() {
    await this.halt()
    rmSync(this.home, {recursive: true, force: true})
  }

  api(method: string, path: string, json?: unknown) {
    return call(`${this.url}/api/v1${path}`, {method, json, headers: {'x-n8n-api-key': this.apiKey}})
  }

  /** Like `api`, but gives the body, and throws on a refusal. */
  async must(method: string, path: string, json?: unknown) {
    const {status, body} = await this.api(method, path, json)
    if (status >= 300) throw new Error(`${method} ${path} gave ${status}: ${JSON.stringify(body)}`)
    return body
  }

  async children(role?: string) {
    const {body} = await call(`${this.url}/cluster-info`, {method: 'GET', headers: {'x-n8n-api-key': API_KEY}})
    return body.children.filter((child) => !role || child.role === role)
  }

  /** Stores a credential, and gives the node field that uses it. */
  async credential(type: string, data: object) {
    const {id, name} = await this.must('POST', '/credentials', {name: `${type} ${randomUUID()}`, type, data})
    return {credentials: {[type]: {id, name}}}
  }

  /** Stores a draft in which each node feeds the next. */
  async create(nodes: object[], settings: object = {}) {
    const {id} = await this.must('POST', '/workflows', chain(nodes, settings))
    const url = `${this.url}/webhook/${nodes[0].parameters.path}`
    const executions = async (status = 'new,running,waiting,success,error,canceled,crashed') =>
      (
        await this.must('GET', `/executions?workflowId=${id}&status=${status}&includeData=true&limit=250`)
      ).data.reverse()
    return {
      id,
      url,
      call: (json: unknown = {}) => call(url, {json}),
      /** Oldest first. */
      executions,
      /** Waits until at least `count` executions have this status, and gives them. */
      reach: (status: string, count = 1) =>
        until(async () => {
          const found = await executions(status)
          return found.length >= count && found
        }),
    }
  }

  async deploy(nodes: object[], settings?: object) {
    const workflow = await this.create(nodes, settings)
    await this.must('POST', `/workflows/${workflow.id}/publish`)
    return workflow
  }
}

export async function call(url: string, {json, ...init}: RequestInit & {json?: unknown} = {}) {
  const sending =
    json === undefined
      ? {}
      : {body: JSON.stringify(json), headers: {'content-type': 'application/json', ...init.headers}}
  const response = await fetch(url, {method: 'POST', redirect: 'manual', ...init, ...sending})
  const bytes = Buffer.from(await response.arrayBuffer())
  let body: ReturnType<typeof JSON.parse> = bytes.toString()
  try {
    if (response.headers.get('content-type')?.includes('json')) body = JSON.parse(body)
  } catch {
    // An empty body, or a stream of several values, stays text.
  }
  return {status: response.status, headers: response.headers, body, bytes}
}

export function chain(nodes: object[], settings: object = {}) {
  const links = nodes
    .slice(1)
    .map(({name}, index) => [nodes[index].name, {main: [[{node: name, type: 'main', index: 0}]]}])
  return {
    name: `Test ${randomUUID()}`,
    nodes: nodes.map((node, index) => ({position: [index * 200, 0], ...node})),
    connections: Object.fromEntries(links),
    settings: {executionOrder: 'v1', ...settings},
  }
}

/** The data that a node put out in its last run. */
export function outputOf(execution, node: string) {
  return execution.data.resultData.runData[node]?.at(-1)?.data?.main[0].map(({json}) => json)
}

const node = (name: string, type: string, typeVersion: number, parameters: object = {}) => ({
  name,
  type: `n8n-nodes-base.${type}`,
  typeVersion,
  parameters,
})

/** The usual nodes of a test's workflow. */
export const nodes = {
  node,
  hook: (responseMode = 'lastNode', more: object = {}) =>
    node('Hook', 'webhook', 2.1, {httpMethod: 'POST', path: randomUUID(), responseMode, ...more}),
  /** Replaces each item with the value of an expression. */
  set: (expression: string, name = 'Set') => node(name, 'set', 3.4, {mode: 'raw', jsonOutput: `={{ ${expression} }}`}),
  split: (field: string) => node('Split', 'splitOut', 1, {fieldToSplitOut: field}),
  code: (jsCode: string) => node('Code', 'code', 2, {jsCode}),
  respond: (parameters: object = {}) => node('Respond', 'respondToWebhook', 1.5, parameters),
  sleep: (seconds: number) => node('Sleep', 'wait', 1.1, {amount: seconds}),
  /** Keeps the resume URL as `url` in the output of the node Link. */
  link: () => nodes.set('{...$json, url: $execution.resumeUrl}', 'Link'),
  pause: (more: object = {}) => node('Pause', 'wait', 1.1, {resume: 'webhook', httpMethod: 'POST', ...more}),
  fail: (errorMessage = 'boom') => node('Fail', 'stopAndError', 1, {errorMessage}),
  called: () => node('Called', 'executeWorkflowTrigger', 1.1, {inputSource: 'passthrough'}),
  sub: (workflowId: string, more: object = {}) => node('Sub', 'executeWorkflow', 1.2, {workflowId, ...more}),
  onError: () => node('On error', 'errorTrigger', 1),
  everySecond: () => node('Tick', 'scheduleTrigger', 1.2, {rule: {interval: [{field: 'seconds', secondsInterval: 1}]}}),
}

export interface Hit {
  readonly label: string
  readonly query: Record<string, string>
  readonly headers: IncomingHttpHeaders
  readonly bytes: Buffer
}

/** A server on loopback that counts side effects, and can hold an execution at one. */
export async function startMock() {
  const all: Hit[] = []
  const gates = new Map<string, Promise<void>>()
  const delays = new Map<string, number>()
  const server = createServer(async (request, response) => {
    const {pathname, searchParams} = new URL(request.url as string, 'http://127.0.0.1')
    const bytes = await buffer(request).catch(() => Buffer.alloc(0))
    const hit = {label: pathname.slice(1), query: Object.fromEntries(searchParams), headers: request.headers, bytes}
    all.push(hit)
    await gates.get(hit.label)
    if (delays.has(hit.label)) await sleep(delays.get(hit.label))
    response.writeHead(200, {'content-type': 'application/json'}).end(JSON.stringify(hit.query))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const hits = (label: string) => all.filter((hit) => hit.label === label)
  return {
    url,
    hits,
    /** An HTTP Request node that sends its execution's id and these fields, and gets them back. */
    node(label: string, fields: Record<string, string> = {}) {
      const parameters = Object.entries({execution: '={{ $execution.id }}', ...fields}).map(([name, value]) => ({
        name,
        value,
      }))
      return node(label, 'httpRequest', 4.2, {url: `${url}/${label}`, sendQuery: true, queryParameters: {parameters}})
    },
    reached: (label: string, count = 1) => until(() => hits(label).length >= count && hits(label)),
    /** Answers as a slow service does. */
    delay: (label: string, ms: number) => void delays.set(label, ms),
    /** Leaves hits unanswered until the function that it gives is called. */
    hold(label: string) {
      let release = () => {}
      gates.set(
        label,
        new Promise((resolve) => {
          release = resolve
        }),
      )
      return release
    },
    close: () => server.close().closeAllConnections(),
  }
}
