import {readSettings} from '../../src/lib/config/settings.js'
import {createInstance, type Instance as Running} from '../../src/lib/roles/instance.js'
import type {InstanceOptions} from '../../src/lib/roles/wiring/options.js'
import {createLogger} from '../../src/lib/support/log.js'
import {TestClock} from './clock.js'
import {Instance, until} from './instance.js'

/** A main in regular mode that runs in the test's own process, on a clock that the test can move. */
export class LocalInstance extends Instance {
  readonly clock = new TestClock()
  running: Running
  private lines = ''

  static async open(env = {}, options: Partial<InstanceOptions> = {}) {
    const {home, url, env: all} = await Instance.create(env)
    const instance = new LocalInstance(home, url, all)
    await instance.boot(options)
    return instance
  }

  /** Starts it on its data as that stands. */
  async boot(options: Partial<InstanceOptions> = {}) {
    const settings = readSettings(this.env)
    const log = createLogger(settings.log, (line) => {
      this.lines += line
    })
    this.running = await createInstance({settings, log, clock: this.clock, ...options})
    await this.running.listen()
    await this.running.start()
  }

  override get log() {
    return this.lines
  }

  /** Gives up what is running at once, and keeps the data. */
  override async halt() {
    await this.running.close(AbortSignal.abort())
    return []
  }

  /** Like `until`, but each look that finds nothing moves the clock on. */
  passTimeUntil<T>(probe: () => T | Promise<T>, stepMs = 1000) {
    return until(async () => (await probe()) || this.clock.advance(stepMs))
  }
}
