import type {Json} from '../support/json.js'

/** JavaScript for a sandbox. Keep one object for each program: a sandbox compiles it once and knows it by identity. */
export interface Program {
  /** The roots and globals that its function takes. */
  readonly names: readonly string[]
  /** A function expression for the realm that all executions share, in which nothing can be changed. */
  readonly frozen?: string
  /** The same for a realm of its own. It runs when there is no `frozen`, or when that proves to need more. */
  readonly fresh?: string
  /** Whether a template may change the data that it reads. */
  readonly mutates?: boolean
}

export interface SandboxRequest {
  readonly kind: 'templates' | 'code'
  readonly programs: readonly Program[]
  /** What the programs see, as JSON text. */
  readonly input: string
  /** Answers a call from the code to the process that holds the execution. */
  readonly onCall?: (name: string, args: Json[]) => Promise<Json | undefined>
  /** `signal` is read only once the request has been running for a moment. */
  readonly stop?: {readonly signal: AbortSignal}
}

/** Runs workflow JavaScript in another process. */
export interface Sandbox {
  /** Gives the realm's answer. Rejects when the request times out, is stopped, or takes its process down. */
  run(request: SandboxRequest): Promise<Json>
  /** Ends its child processes. Safe to call twice. */
  close(): Promise<void>
}
