import {randomUUID} from 'node:crypto'
import type {InjectOptions} from 'light-my-request'
import {ensureKey, existingEncryptionKey} from '../config/home.js'
import type {Settings} from '../config/settings.js'
import {createApi} from '../http/api/app.js'
import {Admission} from '../runtime/admission/admission.js'
import {Queues} from '../runtime/admission/queues.js'
import {ExecutionControl} from '../runtime/execution/control.js'
import {WorkflowLibrary} from '../runtime/workflows/library.js'
import {createLogger} from '../support/log.js'
import {alone, assemble} from './assembly.js'

export interface OfflineApi {
  send(request: {
    method: NonNullable<InjectOptions['method']>
    path: string
    headers: Record<string, string>
    body?: string
  }): Promise<{status: number; body: AsyncIterable<Buffer>}>
  close(): Promise<void>
}

/** Rows stay `new`, and the next server's sweep gives them their jobs. */
class NoJobs extends Queues {
  override dispatch(): void {}
}

/**
 * The API over the instance's database, in this process. It never consumes, leads, recovers or upgrades the schema,
 * so it is harmless even beside a server that nobody told it about.
 */
export async function openOffline(given: Settings, {create}: {create: boolean}): Promise<OfflineApi> {
  const settings = {...alone(given), http: {...given.http, apiEnabled: true}}
  const log = createLogger({...settings.log, level: settings.log.level === 'info' ? 'error' : settings.log.level})
  const assembly = await assemble(settings, {
    role: 'main',
    log,
    encryptionKey: () => (create ? ensureKey(settings, 'encryptionKey') : existingEncryptionKey(settings)),
    database: {create, upgrade: false},
  })
  const {dispatcher, tallies} = assembly.services
  const services = {...assembly.services, dispatcher: new NoJobs(dispatcher.lanes, tallies, log)}
  const executions = new ExecutionControl(services, new Admission(services, undefined))
  const workflows = new WorkflowLibrary(services, executions)
  const apiKey = randomUUID()
  const closing = new AbortController()
  const parts = {...services, transports: assembly.transports, executions, workflows, draining: closing.signal}
  const api = await createApi(parts, apiKey)
  return {
    async send({method, path, headers, body}) {
      const request = {method, url: path, headers: {...headers, 'x-n8n-api-key': apiKey}, body, payloadAsStream: true}
      const response = await api.inject(request)
      return {status: response.statusCode, body: response.stream()}
    },
    close() {
      closing.abort()
      return api.close().then(assembly.close)
    },
  }
}
