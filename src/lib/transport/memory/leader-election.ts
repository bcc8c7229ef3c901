import {Candidacy} from '../candidacy.js'
import type {LeaderElection} from '../leader-election.js'

/** The only candidate always wins. */
export class MemoryLeaderElection extends Candidacy implements LeaderElection {
  protected stand(): void {
    this.become(true)
  }

  protected async withdraw(): Promise<void> {}
}
