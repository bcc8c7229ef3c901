import {afterAll} from 'vitest'
import {recordInstance} from '../../src/lib/config/home.js'
import {readSettings} from '../../src/lib/config/settings.js'
import {createInstance, type Instance as Running} from '../../src/lib/roles/instance.js'
import type {InstanceOptions} from '../../src/lib/roles/wiring/options.js'
import {systemClock} from '../../src/lib/support/clock.js'
import {createLogger} from '../../src/lib/support/log.js'
import {TestClock} from './clock.js'
import {Instance, startMock, until} from './instance.js'

/**
 * A main in regular mode that runs in the test's own process, on a clock that the test can move.
 * Commands find it only if it was started with `serve`.
 */
export class LocalInstance extends Instance {
  readonly clock = new TestClock()
  running: Running
  private readonly joined: Running[] = []
  private lines = ''

  /** Starts nothing yet: `boot` serves its data from this process, and `launch` from another. */
  static override async create(env = {}) {
    const {home, url, env: all} = await Instance.create(env)
    return new LocalInstance(home, url, all)
  }

  static async open(env = {}, options: Partial<InstanceOptions> = {}) {
    const instance = await LocalInstance.create(env)
    await instance.boot(options)
    return instance
  }

  static async served(env = {}) {
    return (await LocalInstance.create(env)).serve()
  }

  /** Starts it on its data as that stands. */
  async boot(options: Partial<InstanceOptions> = {}) {
    this.running = await this.startRole({}, options)
  }

  /** Stands for `baton start`: it goes by the real time, and commands find it. */
  async serve(env = {}) {
    this.running = await this.startRole(env, {clock: systemClock})
    recordInstance(this.running.core.settings)
    return this
  }

  /** Stands for one more process, which shares the data. */
  async join(role: InstanceOptions['role'], env = {}) {
    this.joined.push(await this.startRole(env, {role, clock: systemClock}))
  }

  private async startRole(env: object, options: Partial<InstanceOptions>) {
    const settings = readSettings({...this.env, ...env})
    const log = createLogger(settings.log, (line) => {
      this.lines += line
    })
    const running = await createInstance({settings, log, clock: this.clock, ...options})
    await running.listen()
    await running.start()
    return running
  }

  override get log() {
    return this.lines + super.log
  }

  /** Keeps the data. As a process does, it drains on SIGTERM, and otherwise gives up what is running at once. */
  override async halt(signal?: NodeJS.Signals) {
    const hurry = signal === 'SIGTERM' ? undefined : AbortSignal.abort()
    await Promise.all([this.running, ...this.joined.splice(0)].map((each) => each?.close(hurry)))
    return super.halt(signal)
  }

  /** Like `until`, but each look that finds nothing moves the clock on. */
  passTimeUntil<T>(probe: () => T | Promise<T>, stepMs = 1000) {
    return until(async () => (await probe()) || this.clock.advance(stepMs))
  }
}

/** What a contract's tests are given, so that they can run both in this process and across the hypervisor's. */
export interface Stage {
  readonly instance: Instance
  readonly mock: Awaited<ReturnType<typeof startMock>>
  /** Moves the clock where a test can, and waits where it cannot. Tests that move one clock must not overlap. */
  readonly passTimeUntil: LocalInstance['passTimeUntil']
}

/** A stage in this process, which lasts as long as the test file. */
export async function localStage(env = {}): Promise<Stage> {
  const [instance, mock] = await Promise.all([LocalInstance.open(env), startMock()])
  afterAll(() => instance.remove().then(mock.close))
  return {instance, mock, passTimeUntil: (probe, stepMs) => instance.passTimeUntil(probe, stepMs)}
}
