import type {RedisSettings} from '../../config/transports.js'
import {Candidacy} from '../candidacy.js'
import type {LeaderElection} from '../leader-election.js'
import type {Connection} from './connection.js'
import {Lease} from './lease.js'

export class RedisLeaderElection extends Candidacy implements LeaderElection {
  private readonly lease: Lease
  private readonly vacancies: string
  private checks?: NodeJS.Timeout
  private lapse?: NodeJS.Timeout

  constructor(
    private readonly connection: Connection,
    private readonly settings: RedisSettings,
  ) {
    super()
    this.lease = new Lease(connection, 'leader', settings.leaderTtlMs)
    this.vacancies = connection.channel('leader-vacancy')
  }

  protected stand(): void {
    const {leaderCheckMs, leaderTtlMs} = this.settings
    this.checks = setInterval(this.check, Math.min(leaderCheckMs, leaderTtlMs / 2))
    this.connection.listen(this.vacancies, this.check)
    void this.check()
  }

  protected async withdraw(): Promise<void> {
    clearInterval(this.checks)
    clearTimeout(this.lapse)
    this.checks = undefined
    const {connection} = this
    await Promise.all([this.lease.release(), connection.attempt(connection.client.publish(this.vacancies, ''))])
  }

  private readonly check = async (): Promise<void> => {
    if (!this.checks) return
    const lapsesAt = performance.now() + this.settings.leaderTtlMs
    const holds = await this.lease.hold().catch(() => undefined)
    if (holds === undefined) return
    // A leader that cannot reach Redis steps down by its own clock, no later than another could take the lease.
    clearTimeout(this.lapse)
    if (holds) this.lapse = setTimeout(() => this.become(false), lapsesAt - performance.now()).unref()
    this.become(holds)
  }
}
