import {setMaxListeners} from 'node:events'
import {text} from 'node:stream/consumers'
import {Environment, type Variables, wrongSetting} from '../config/environment.js'
import {localUrl} from '../config/home.js'
import {readSettings} from '../config/settings.js'
import {lastOutput} from '../engine/run-state.js'
import {readWhole} from '../http/api/execution-record.js'
import type {InProcessApi} from '../http/api/in-process.js'
import type {ApiParts} from '../http/api/parts.js'
import {refusalOf} from '../http/refusals.js'
import {type ExecutionEvent, isStep, type Observer} from '../runtime/observe/events.js'
import {importWorkflows} from '../runtime/workflows/importing.js'
import {BatonError, messageOf} from '../support/errors.js'
import {isJsonObject, type JsonObject, parseJson} from '../support/json.js'
import {createLogger, type Logger} from '../support/log.js'
import type {EmbeddedInstance, EmbeddingOptions, Execution, Input} from './embedded-types.js'
import {createInstance, type Instance} from './instance.js'
import {throwaway} from './settings.js'

const STORE_VARIABLES = /^(BATON_HOME|N8N_USER_FOLDER|DB_TYPE|DB_SQLITE_DATABASE|EXECUTIONS_MODE)(_FILE)?$/
/** The log and the port are this program's own affair until its settings say otherwise. */
const DEFAULTS = {N8N_LOG_LEVEL: 'error', N8N_LISTEN_ADDRESS: '127.0.0.1'}

/** Starts an instance in this process. */
export async function embedInstance(options: EmbeddingOptions = {}): Promise<EmbeddedInstance> {
  const {settings: variables = {}, clock, observers = []} = options
  const isKept = Object.entries(variables).some(([name, value]) => value && STORE_VARIABLES.test(name))
  const given = readSettings(withDefaults(variables))
  const {settings, remove} = isKept ? {settings: given, remove: async () => {}} : await throwaway(given)
  const log = createLogger(settings.log)
  let instance: Instance | undefined
  try {
    instance = await createInstance({settings, clock, log, observers: observers.map((each) => guarded(each, log))})
    const parts = await instance.operator()
    await instance.start()
    return new Embedded(instance, parts, remove)
  } catch (error) {
    // What went wrong first says more than whatever closing then runs into.
    await instance?.close().catch(() => {})
    await remove()
    throw error
  }
}

/** A setting that is empty or undefined counts as unset, so it must not hide a default. */
function withDefaults(variables: Variables): Variables {
  for (const [name, value] of Object.entries(variables)) {
    if (typeof (value ?? '') !== 'string') throw wrongSetting(`${name} must be given as text, as a variable would be.`)
  }
  const given = new Environment(variables)
  const unset = Object.entries(DEFAULTS).filter(([name]) => given.text(name) === undefined)
  return {...variables, ...Object.fromEntries(unset)}
}

/** A program's observer can neither hold an execution up nor fail it. */
function guarded(observer: (event: ExecutionEvent) => unknown, log: Logger): Observer {
  const observe = async (event: ExecutionEvent): Promise<unknown> => observer(event)
  return (event) => {
    if (isStep(event)) observe(event).catch((error) => log.error(`An observer failed: ${messageOf(error)}`))
  }
}

class Embedded implements EmbeddedInstance {
  private readonly calls = new Set<Promise<unknown>>()
  /** Runs and ports that have been asked for, and are not there yet for draining to find. */
  private readonly starting = new Set<Promise<unknown>>()
  private readonly drained = new AbortController()
  private api: Promise<InProcessApi> | undefined
  private listening: Promise<void> | undefined
  private closing: Promise<void> | undefined

  constructor(
    private readonly instance: Instance,
    private readonly parts: ApiParts,
    private readonly removeStore: () => Promise<void>,
  ) {
    setMaxListeners(0, this.drained.signal)
  }

  import(workflows: readonly unknown[], {publish = false} = {}): Promise<string[]> {
    return this.whileOpen(() => {
      const entries = asObjects(workflows, 'workflows').map((workflow, index) => ({
        file: `workflows/${index}`,
        workflow,
      }))
      return importWorkflows(entries, {publish: publish ? 'all' : 'unchanged', replaceStaticData: false}, this.parts)
    })
  }

  run(workflowId: string, input: Input = {}): Promise<Execution> {
    return this.whileOpen(async () => {
      const admitting = this.admit(`${workflowId}`, asObjects(input, 'input'))
      return this.atRest(await tracked(admitting, this.starting))
    })
  }

  resume(executionId: string, input: Input = {}): Promise<Execution> {
    return this.whileOpen(async () => {
      const id = `${executionId}`
      await this.parts.executions.resume(id, asObjects(input, 'input'), true)
      return this.atRest(id)
    })
  }

  execution(id: string): Promise<Execution> {
    return this.whileOpen(() => this.read(`${id}`))
  }

  request(method: Parameters<EmbeddedInstance['request']>[0], path: string, body?: unknown): Promise<unknown> {
    return this.whileOpen(async () => {
      this.api ??= import('../http/api/in-process.js').then(({openInProcess}) => openInProcess(this.parts))
      const url = `/${this.parts.settings.http.paths.api}/v1${path}`
      const headers = {'content-type': 'application/json'}
      const response = await (await this.api).send({method, path: url, headers, body: JSON.stringify(body)})
      const answer = parseJson(await text(response.body))
      if (response.status < 300) return answer
      const {code = 'refused', message} = answer as {code?: string; message: string}
      throw new BatonError(refusalOf(response.status), code, message)
    })
  }

  listen(): Promise<string> {
    return this.whileOpen(async () => {
      this.listening ??= tracked(this.instance.listen(), this.starting).catch((error) => {
        this.listening = undefined
        throw error
      })
      await this.listening
      return localUrl(this.parts.settings)
    })
  }

  close(): Promise<void> {
    this.closing ??= this.finishCalls()
      .finally(() => this.instance.close())
      .finally(this.removeStore)
    return this.closing
  }

  private async finishCalls(): Promise<void> {
    await Promise.allSettled(this.starting)
    await this.instance.drain().finally(() => this.drained.abort())
    await Promise.allSettled(this.calls)
    await (await this.api)?.close()
  }

  private async admit(workflowId: string, input: JsonObject[]): Promise<string> {
    const {deployment, executions} = this.parts
    const mode = (await deployment.refresh()).published.has(workflowId) ? 'production' : 'cli'
    return (await executions.run(workflowId, {mode, input, keep: true})).id
  }

  private async whileOpen<T>(work: () => Promise<T>): Promise<T> {
    if (this.closing) throw new BatonError('unavailable', 'closed', 'The instance has been closed.')
    return tracked(work(), this.calls)
  }

  /** When the instance closes first, it gives the execution as that has left it. */
  private async atRest(id: string): Promise<Execution> {
    const {signal} = this.drained
    await this.parts.executions.untilAtRest(id, signal).catch((error) => signal.aborted || Promise.reject(error))
    return this.read(id)
  }

  private async read(id: string): Promise<Execution> {
    const {workflowId, status, data} = await readWhole(id, this.parts)
    const output = lastOutput(data).map(({json}) => json)
    return {id, workflowId, status, output, error: data.resultData.error, data}
  }
}

function tracked<T>(work: Promise<T>, underWay: Set<Promise<unknown>>): Promise<T> {
  underWay.add(work)
  return work.finally(() => underWay.delete(work))
}

/** A copy as JSON has it, since an execution must go on the same whether or not it has been stored meanwhile. */
function asObjects(given: unknown, name: string): JsonObject[] {
  let list: unknown[]
  try {
    list = JSON.parse(JSON.stringify([given].flat()))
  } catch (cause) {
    throw new BatonError('invalid', 'invalid-request', `The ${name} must be JSON: ${messageOf(cause)}`, {cause})
  }
  if (list.every(isJsonObject)) return list
  throw new BatonError('invalid', 'invalid-request', `The ${name} must be an object or a list of objects.`)
}
