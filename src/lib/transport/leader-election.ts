/** Picks the one main that runs singleton duties. Two may briefly both believe it, so duties must be safe to repeat. */
export interface LeaderElection {
  readonly isLeader: boolean
  /** Stands for election; `onChange` hears each promotion and each step down. */
  campaign(onChange: (isLeader: boolean) => void): void
  /** Steps down, so that another takes over at once. Safe to call twice. */
  close(): Promise<void>
}
