import {laneLimits, MAX_IN_PROCESS} from '../../runtime/admission/limits.js'
import type {Lane} from '../../runtime/admission/queues.js'
import {StaticDataTurns} from '../../runtime/data/static-data-turns.js'
import {Executor} from '../../runtime/execution/executor.js'
import {Claims} from '../../runtime/worker/claims.js'
import {Reconciler} from '../../runtime/worker/reconciler.js'
import {Slots} from '../../runtime/worker/slots.js'
import {StandIn} from '../../runtime/worker/stand-in.js'
import {Worker} from '../../runtime/worker/worker.js'
import type {Core} from './core.js'

const DEFAULT_SLOTS = 10

export interface Working {
  readonly worker: Worker
  takeJobs(): Promise<void>
}

/** The parts that run workflows. `concurrency` is a worker's own limit, which the instance's overrides. */
export function wireWorker(core: Core, concurrency: number | undefined): Working {
  const {role, owner, log, transports, messages, queues} = core
  const settings = core.settings.executions
  const limits = Object.entries(laneLimits(settings)) as [Lane, number | undefined][]
  const firmLimit = settings.productionLimit ?? concurrency
  const slots = new Slots({
    ...core,
    size: firmLimit ?? (role === 'worker' ? DEFAULT_SLOTS : MAX_IN_PROCESS),
    isFirm: firmLimit !== undefined,
    resize: (size) => transports.queue.setConcurrency(size),
  })
  const executor: Executor = new Executor({
    ...core,
    settings,
    slots,
    staticDataTurns: new StaticDataTurns(messages),
    runJob: (job, awaitedBy) => claims.process(job, awaitedBy),
  })
  const claims = new Claims({...core, executor, usualRecovery: settings.recovery, logsJobs: settings.mode === 'queue'})
  const reconciler = new Reconciler({...core, executor, claims})
  const beats = {database: core.settings.database, ownerId: owner.id, isSupervised: Boolean(transports.supervision)}
  const standIn = role === 'worker' ? new StandIn(beats, log) : undefined
  const openLanes = role === 'worker' ? [] : limits.flatMap(([lane, limit]) => (limit ? [] : lane))
  const worker = new Worker({...core, executor, claims, slots, reconciler, standIn, openLanes})
  return {
    worker,
    async takeJobs() {
      if (role === 'worker') {
        const size = firmLimit ?? DEFAULT_SLOTS
        await worker.consume(transports.queue, size)
        return log.info('The worker is taking jobs', {concurrency: size, queue: transports.kinds.queue})
      }
      // A command has nobody to leave its children to, so it runs them all at once.
      for (const [lane, limit] of limits) {
        await worker.consume(queues.lanes[lane], (role !== 'execute' && limit) || MAX_IN_PROCESS)
      }
    },
  }
}
