import type {Logger} from '../../support/log.js'
import type {Repeating} from '../../support/repeat.js'
import type {LeaderElection} from '../../transport/leader-election.js'

/** A main's part in leading: it stands for election, and runs the leader's duties for as long as it leads. */
export class Leadership {
  private duties: Repeating | undefined
  private stopping: Promise<unknown> | undefined

  constructor(
    private readonly election: LeaderElection,
    startDuties: () => Repeating,
    log: Logger,
  ) {
    election.campaign((isLeader) => {
      this.stopping = Promise.all([this.stopping, this.duties?.stop()]).then(() => {})
      this.duties = isLeader ? startDuties() : undefined
      log.info(isLeader ? 'This main is now the leader' : 'This main is no longer the leader')
    })
  }

  /** Safe to call twice. */
  async resign(): Promise<void> {
    await Promise.all([this.stopping, this.duties?.stop(), this.election.close()])
  }
}
