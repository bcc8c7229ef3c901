import {constants} from 'node:os'
import {deferred} from '../support/async.js'
import type {Logger} from '../support/log.js'
import {Reaper} from '../support/reaper.js'
import type {Peer} from '../transport/ipc/host.js'
import {type Supervised, tell} from '../transport/ipc/supervision.js'
import type {ChildInfo, ClusterInfo} from '../transport/supervision.js'
import {Child, type Ending} from './child.js'
import {Place, type RespawnPolicy} from './place.js'
import type {ChildPlan} from './plan.js'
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

/** Keeps a child in every place, until it is told to drain. */
export class Supervisor implements Supervised {
  private readonly router = new Router(this)
  private readonly places: Place[]
  /** Every child that has not ended. During a rolling replacement, a place has two. */
  private readonly children = new Map<Child, Place>()
  private readonly respawnTimers = new Set<NodeJS.Timeout>()
  private readonly reaper: Reaper
  private readonly log: Logger
  private readonly exitCode = deferred<number>()
  private rolling: Promise<void> = Promise.resolve()
  private isUp = false
  private isDraining = false

  constructor(private readonly options: SupervisorOptions) {
    this.places = options.plans.map((plan) => new Place(plan, options.respawn))
    this.reaper = new Reaper(options.log)
    this.log = options.log
  }

  /** Resolves to the exit code when the last child has gone. */
  async run(): Promise<number> {
    const ticks = setInterval(() => this.tick(), TICK_MS)
    for (const place of this.places) place.child = this.start(place)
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
      for (const place of this.places) if (!(await this.replace(place))) return
      this.log.info('All children have been replaced.')
    })
  }

  onReady(peer: Peer): void {
    for (const [child, place] of this.children) {
      if (child.peer !== peer) continue
      child.markReady()
      place.noteReady()
    }
    if (this.isUp) {
      tell(peer, 'up')
    } else if (!this.isDraining && this.places.every(({child}) => child?.readyAt)) {
      this.isUp = true
      for (const child of this.children.keys()) tell(child.peer, 'up')
      this.options.onUp?.()
    }
  }

  async info(): Promise<ClusterInfo> {
    await this.router.registry.refresh()
    const children = [...this.children]
      .filter(([child]) => child.isAlive)
      .sort(([, a], [, b]) => this.places.indexOf(a) - this.places.indexOf(b))
    return {primary: {pid: process.pid}, children: children.map(([child, place]) => this.describe(child, place))}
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

  private describe({peer, readyAt}: Child, {plan, respawns, lastExit}: Place): ChildInfo {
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

  private start(place: Place): Child {
    const child = new Child(this.options.entry, place.plan, this.router)
    const guard = (): void =>
      this.reaper.guard([...this.children.keys()].filter((one) => one.isAlive).map(({peer}) => peer.pid))
    this.children.set(child, place)
    guard()
    void child.exited.then(guard)
    void child.ended.then((ending) => this.onEnded(child, place, ending))
    return child
  }

  private onEnded(child: Child, place: Place, {code, cause}: Ending): void {
    const {pid} = child.peer
    const news = `The ${place.plan.role} with pid ${pid} ${cause}.`
    this.children.delete(child)
    if (this.isDraining || place.child !== child) {
      if (code !== 0 && child.readyAt) this.log.warn(news)
      return
    }
    place.child = undefined
    place.lastExit = {pid, cause, at: Date.now()}
    // The child has said why, in a line of its own, and another would only say it again.
    if (!this.isUp && (code === 1 || code === 2)) return void this.drain(code)

    const delayMs = place.noteLoss(child, performance.now())
    if (delayMs === undefined) {
      this.log.error(
        `${news} None has booted in ${this.options.respawn.maxFailedBoots} tries, so the hypervisor gives up.`,
      )
      return void this.drain(1)
    }
    this.log.warn(`${news} Starting another${delayMs ? ` in ${delayMs} ms` : ''}.`)
    const timer = setTimeout(() => {
      this.respawnTimers.delete(timer)
      if (place.child) return
      place.respawns++
      place.child = this.start(place)
    }, delayMs)
    this.respawnTimers.add(timer)
  }

  /** The successor serves before its predecessor drains, so the port stays open. False ends the round. */
  private async replace(place: Place): Promise<boolean> {
    if (this.isDraining) return false
    const successor = this.start(place)
    const booted = await successor.booted
    if (this.isDraining) return false
    if (!booted) {
      const {cause} = await successor.ended
      this.log.error(`A new ${place.plan.role} ${cause} before it was ready, so the remaining children stay.`)
      return false
    }
    const predecessor = place.child
    place.child = successor
    place.respawns++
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
