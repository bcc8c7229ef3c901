import {BacklogSweep} from '../../runtime/leader/backlog-sweep.js'
import {startDuties} from '../../runtime/leader/duties.js'
import {Leadership} from '../../runtime/leader/leadership.js'
import {MemoryPruner} from '../../runtime/leader/memory-pruner.js'
import {OwnerWatch} from '../../runtime/leader/owner-watch.js'
import {Pruner} from '../../runtime/leader/pruner.js'
import {TriggerKeeper} from '../../runtime/triggers/keeper.js'
import {Schedules} from '../../runtime/triggers/schedules.js'
import {WaitTracker} from '../../runtime/waits/wait-tracker.js'
import type {Repeating} from '../../support/repeat.js'
import type {Core} from './core.js'

export interface Candidate {
  readonly owners: OwnerWatch
  stand(): Leadership
}

/** The parts by which a main leads, or is ready to. */
export function wireLeader(core: Core): Candidate {
  const {database, clock, log, transports, recovery} = core
  const settings = core.settings.executions
  const owners = new OwnerWatch(database, clock)
  const startTerm = (): Repeating =>
    startDuties({
      schedules: new Schedules(core),
      triggers: new TriggerKeeper({...core, settings}),
      waits: new WaitTracker(core),
      sweep: new BacklogSweep(core),
      pruner: new Pruner({...core, settings: settings.pruning}),
      memoryPruner: new MemoryPruner(core),
      ownerTimeoutMs: settings.ownerTimeoutMs,
      owners,
      recovery,
      throttle: core.throttle,
      messages: core.messages,
      clock,
      log,
    })
  return {
    owners,
    stand() {
      // Every main acts on a death, since the leader may be the one that died. If all fail, the heartbeats tell later.
      transports.registry.onExit(({id, pid, cause}) => {
        recovery.settleLost(id, `its process (pid ${pid}) ${cause}`).catch(() => {})
      })
      return new Leadership(transports.leader, startTerm, log)
    },
  }
}
