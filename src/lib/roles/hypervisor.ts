import {createRequire} from 'node:module'
import type {Settings} from '../config/settings.js'
import {unreadVariableWarnings} from '../config/unread.js'
import {type ClusterShape, planChildren} from '../hypervisor/plan.js'
import {RESPAWN_POLICY} from '../hypervisor/replica.js'
import {superviseUntilDrained} from '../hypervisor/signals.js'
import {createLogger} from '../support/log.js'

/** After its grace period a child still has to save what it gave up on, and the backstop must not cut that short. */
const CLOSING_MS = 5000

export interface HypervisorOptions extends ClusterShape {
  /** Called once, when all the first children are serving. */
  readonly onReady?: () => void
}

/** Runs the primary, and gives its exit code after the drain. Wrong settings are refused before anything is forked. */
export async function runHypervisor(settings: Settings, options: HypervisorOptions): Promise<number> {
  const plans = planChildren(settings, options)
  const log = createLogger({...settings.log, role: 'hypervisor'})
  for (const line of await unreadVariableWarnings(settings.variables)) log.warn(line)
  return superviseUntilDrained({
    plans,
    entry: createRequire(import.meta.url).resolve('#dist/bundle/lib/roles/hypervisor-child.js'),
    respawn: RESPAWN_POLICY,
    // A worker may block for seconds on end. By twice the owner timeout, recovery has long taken its executions.
    maxSilenceMs: 2 * settings.executions.ownerTimeoutMs,
    drainDeadlineMs: settings.shutdownGraceMs + CLOSING_MS,
    log,
    onUp: options.onReady,
  })
}
