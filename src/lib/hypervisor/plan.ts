import {type Variables, wrongSetting} from '../config/environment.js'
import {type Role, readSettings, type Settings} from '../config/settings.js'
import {type Subsystem, TRANSPORT_VARIABLES} from '../config/transports.js'
import {selectTransports} from '../transport/select.js'

export interface ClusterShape {
  readonly mains: number
  readonly workers: number
  readonly webhooks: number
  readonly concurrency?: number
  readonly workerHeapMb?: number
  readonly mainHeapMb?: number
  /** A folder for the first main to import and publish. */
  readonly workflows?: string
}

/** A child's one argument, as JSON. */
export interface ChildArgument {
  readonly concurrency?: number
  readonly workflows?: string
}

/** How to start the child of one replica, and every replacement of it. */
export interface ChildPlan {
  readonly role: Role
  readonly variables: Variables
  readonly heapMb?: number
  readonly argument: ChildArgument
}

/** Mains, then webhook processes, then workers. A setting that a child would refuse is refused here, before any fork. */
export function planChildren(settings: Settings, shape: ClusterShape): ChildPlan[] {
  const {concurrency, workflows} = shape
  const replicas = (role: Role, count: number, heapMb?: number): ChildPlan[] =>
    Array.from({length: count}, (_, index) => ({
      role,
      heapMb,
      variables: variablesFor(role, settings, heapMb),
      argument: role === 'main' && index === 0 ? {concurrency, workflows} : {concurrency},
    }))
  const mainHeapMb = shape.mainHeapMb ?? settings.hypervisor.mainHeapMb
  return [
    ...replicas('main', shape.mains, mainHeapMb),
    ...replicas('webhook', shape.webhooks, mainHeapMb),
    ...replicas('worker', shape.workers, shape.workerHeapMb ?? settings.hypervisor.workerHeapMb),
  ]
}

function variablesFor(role: Role, settings: Settings, heapMb?: number): Variables {
  const variables: Record<string, string | undefined> = {
    ...settings.variables,
    EXECUTIONS_MODE: 'queue',
    N8N_HYPERVISOR_MODE: '1',
    N8N_HYPERVISOR_ROLE: role,
    // Workers would share the port, and it could then speak for none of them.
    QUEUE_HEALTH_CHECK_ACTIVE: 'false',
  }
  for (const [subsystem, variable] of Object.entries(TRANSPORT_VARIABLES)) {
    variables[variable] = settings.transports.explicit[subsystem as Subsystem] ?? 'ipc'
  }
  if (heapMb) variables.N8N_RUNNERS_MAX_OLD_SPACE_SIZE = `${Math.min(heapMb, settings.nodes.sandbox.heapMb ?? heapMb)}`
  if (role === 'webhook') {
    variables.N8N_PORT = `${webhookPort(settings)}`
    // Or the URLs that it hands out would follow its own port.
    variables.N8N_WEBHOOK_URL = settings.http.publicUrl
  }
  selectTransports(readSettings(variables))
  return variables
}

/** Webhook processes serve no API, so they must not share the mains' port. */
export function webhookPort({http}: Settings): number {
  if (http.port === 65_535) throw wrongSetting('N8N_PORT must be below 65535, as --webhooks listens on the next port.')
  return http.port + 1
}
