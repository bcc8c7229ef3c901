import type {Role} from '../config/settings.js'

export interface ChildInfo {
  readonly pid: number
  readonly role: Role
  readonly leader: boolean
  readonly ready: boolean
  /** How many times a child in this place has been replaced. */
  readonly respawns: number
  /** What ended the last child in this place. */
  readonly lastExit?: {readonly pid: number; readonly cause: string; readonly at: number}
  readonly rss: number
  readonly heapUsed: number
  readonly executions: readonly string[]
}

export interface ClusterInfo {
  readonly primary: {readonly pid: number}
  readonly children: readonly ChildInfo[]
}

/** A hypervisor child's line to the primary. */
export interface Supervision {
  /** Tells the primary that this child has booted and is serving. */
  announceReady(): void
  /** Turns true, for good, when all the first children are ready. */
  readonly clusterIsUp: boolean
  /** Children ignore SIGINT and leave it to the primary to say when they drain. */
  onDrain(listener: () => void): void
  /** With figures fresh from every child that answers promptly. */
  info(): Promise<ClusterInfo>
  /** Signals a child and gives it as it was, or `undefined`, signalling nothing, when `pid` is not a child. */
  kill(pid: number, signal: NodeJS.Signals): Promise<ChildInfo | undefined>
}
