import type {Role} from '../config/settings.js'

export interface ProcessFigures {
  /** Random for each boot; it is also the owner of the process's executions. */
  readonly id: string
  readonly role: Role
  readonly host: string
  readonly pid: number
  readonly startedAt: number
  readonly leader: boolean
  readonly rss: number
  readonly heapUsed: number
  /** The executions that it is running. */
  readonly executions: readonly string[]
}

export interface ProcessExit {
  readonly id: string
  readonly pid: number
  /** Completes "The worker …", such as "ran out of heap memory". */
  readonly cause: string
}

/** The live processes, for `status`. Figures may be a second old. */
export interface InstanceRegistry {
  /** Lists this process from now on; `figures` is called whenever fresh ones are wanted. */
  announce(figures: () => ProcessFigures): void
  list(): Promise<ProcessFigures[]>
  /** Hears of another process's certain death. Only a transport that can see exits ever calls it. */
  onExit(listener: (exit: ProcessExit) => void): void
  /** Removes this process from the list. Safe to call twice. */
  close(): Promise<void>
}
