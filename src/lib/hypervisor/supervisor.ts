import {constants} from 'node:os'
import {deferred} from '../support/async.js'
import type {Logger} from '../support/log.js'
import {Reaper} from '../support/reaper.js'
import type {Peer} from '../transport/ipc/host.js'
import {type Supervised, tell} from '../transport/ipc/supervision.js'
import type {ChildInfo, ClusterInfo} from '../transport/supervision.js'
import {Child, type Ending} from './child.js'
import type {ChildPlan} from './plan.js'
import {Replica, type RespawnPolicy} from './replica.js'
import {Router, TICK_MS} from './router.js'

/** A migration may block a booting child for far longer than any workflow blocks a serving one. */
const BOOT_SILENCE_FACTOR = 10

export interface SupervisorOptions {
  /** The script that children run. */
  readonly entry: string
  readonly plans: readonly ChildPlan[]
  readonly respawn: RespawnPolicy
  /** How long a child may be silent before it is replaced. */
  readonly maxSilenceMs: number
  /** How long a child may take to drain before it is killed. */
  readonly drainDeadlineMs: number
  readonly log: Logger
  readonly onUp?: () => void
}

/** Keeps a child running for every replica, until it is told to drain. */
export class Supervisor implements Supervised {
  private readonly router = new Router(this)
  private readonly replicas: Replica[]
  /** Every child that has not ended. During a rolling replacement, a replica has two. */
  private readonly children = new Map<Child, Replica>()
  private readonly respawnTimers = new Set<NodeJS.Timeout>()
  private readonly reaper: Reaper
  private readonly log: Logger
  private readonly exitCode = deferred<number>()
  private rolling: Promise<void> = Promise.resolve()
  private isUp = false
  private isDraining = false

  constructor(private readonly options: SupervisorOptions) {
    this.replicas = options.plans.map((plan) => new Replica(plan, options.respawn))
    this.reaper = new Reaper(options.log)
    this.log = options.log
  }

  /** Resolves to the exit code when the last child has gone. */
  async run(): Promise<number> {
    const ticks = setInterval(() => this.tick(), TICK_MS)
    for (const replica of this.replicas) replica.child = this.start(replica)
    const code = await this.exitCode.promise
    clearInterval(ticks)
    this.reaper.close()
    return code
  }

  /** Workers go last, since the callers that the others hold are waiting for them. */
  async drain(exitCode = 0): Promise<void> {
    if (this.isDraining) return
    this.isDraining = true
    for (const timer of this.respawnTimers) clearTimeout(timer)
    const retireAll = (wanted: (plan: ChildPlan) => boolean): Promise<boolean[]> =>
      Promise.all([...this.children].filter(([, {plan}]) => wanted(plan)).map(([child]) => this.retire(child)))
    const clean = [...(await retireAll(({role}) => role !== 'worker')), ...(await retireAll(() => true))]
    this.exitCode.resolve(exitCode || (clean.every(Boolean) ? 0 : 1))
  }

  /** Replaces the children one at a time. A call during a replacement starts another after it. */
  replaceAll(): void {
    this.rolling = this.rolling.then(async () => {
      if (!this.isUp) return
      this.log.info('Replacing the children one at a time.')
      for (const replica of this.replicas) if (!(await this.replace(replica))) return
      this.log.info('All children have been replaced.')
    })
  }

  onReady(peer: Peer): void {
    for (const [child, replica] of this.children) {
      if (child.peer !== peer) continue
      child.markReady()
      replica.noteReady()
    }
    if (this.isUp) {
      tell(peer, 'up')
    } else if (!this.isDraining && this.replicas.every(({child}) => child?.readyAt)) {
      this.isUp = true
      for (const child of this.children.keys()) tell(child.peer, 'up')
      this.options.onUp?.()
    }
  }

  async info(): Promise<ClusterInfo> {
    await this.router.registry.refresh()
    const children = [...this.children]
      .filter(([child]) => child.isAlive)
      .sort(([, a], [, b]) => this.replicas.indexOf(a) - this.replicas.indexOf(b))
    return {primary: {pid: process.pid}, children: children.map(([child, replica]) => this.describe(child, replica))}
  }

  async kill(pid: number, signal: NodeJS.Signals): Promise<ChildInfo | undefined> {
    const before = (await this.info()).children.find((child) => child.pid === pid)
    if (!before || !Object.hasOwn(constants.signals, signal)) return undefined
    for (const child of this.children.keys()) {
      if (child.peer.pid === pid)
        child.kill(signal, signal === 'SIGKILL' ? 'was killed by SIGKILL on request' : undefined)
    }
    return before
  }

  private describe({peer, readyAt}: Child, {plan, respawns, lastExit}: Replica): ChildInfo {
    const {election, registry} = this.router
    const {leader = false, rss = 0, heapUsed = 0, executions = []} = registry.figuresOf(peer) ?? {}
    return {
      pid: peer.pid,
      role: plan.role,
      // A frozen main's own figures still claim the lead. They count only when the election is held in Redis.
      leader: election.leader ? election.leader === peer : leader,
      ready: readyAt !== undefined,
      respawns,
      lastExit,
      rss,
      heapUsed,
      executions,
    }
  }

  private start(replica: Replica): Child {
    const child = new Child(this.options.entry, replica.plan, this.router)
    const guard = (): void =>
      this.reaper.guard([...this.children.keys()].filter((one) => one.isAlive).map(({peer}) => peer.pid))
    this.children.set(child, replica)
    guard()
    void child.exited.then(guard)
    void child.ended.then((ending) => this.onEnded(child, replica, ending))
    return child
  }

  private onEnded(child: Child, replica: Replica, {code, cause}: Ending): void {
    const {pid} = child.peer
    const news = `The ${replica.plan.role} with pid ${pid} ${cause}.`
    this.children.delete(child)
    if (this.isDraining || replica.child !== child) {
      if (code !== 0 && child.readyAt) this.log.warn(news)
      return
    }
    replica.child = undefined
    replica.lastExit = {pid, cause, at: Date.now()}
    // The child has said why, in a line of its own, and another would only say it again.
    if (!this.isUp && (code === 1 || code === 2)) return void this.drain(code)

    const delayMs = replica.noteLoss(child, performance.now())
    if (delayMs === undefined) {
      this.log.error(
        `${news} None has booted in ${this.options.respawn.maxFailedBoots} tries, so the hypervisor gives up.`,
      )
      return void this.drain(1)
    }
    this.log.warn(`${news} Starting another${delayMs ? ` in ${delayMs} ms` : ''}.`)
    const timer = setTimeout(() => {
      this.respawnTimers.delete(timer)
      if (replica.child) return
      replica.respawns++
      replica.child = this.start(replica)
    }, delayMs)
    this.respawnTimers.add(timer)
  }

  /** The successor serves before its predecessor drains, so the port stays open. False ends the round. */
  private async replace(replica: Replica): Promise<boolean> {
    if (this.isDraining) return false
    const successor = this.start(replica)
    const booted = await successor.booted
    if (this.isDraining) return false
    if (!booted) {
      const {cause} = await successor.ended
      this.log.error(`A new ${replica.plan.role} ${cause} before it was ready, so the remaining children stay.`)
      return false
    }
    const predecessor = replica.child
    replica.child = successor
    replica.respawns++
    if (predecessor) await this.retire(predecessor)
    return true
  }

  /** True unless the child failed to drain. */
  private async retire(child: Child): Promise<boolean> {
    // In a boot that is given up, a child that is not ready yet holds no work.
    const holdsNothing = !this.isUp && !child.readyAt
    const {code} = await child.retire(holdsNothing ? 0 : this.options.drainDeadlineMs)
    return code === 0 || !child.readyAt
  }

  private tick(): void {
    this.router.tick()
    for (const child of this.children.keys()) {
      const limitMs = this.options.maxSilenceMs * (child.readyAt ? 1 : BOOT_SILENCE_FACTOR)
      if (child.silentMs > limitMs) child.kill('SIGKILL', `was killed after ${limitMs / 1000} s without a heartbeat`)
    }
  }
}
