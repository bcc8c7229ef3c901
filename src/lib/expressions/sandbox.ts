/** Runs workflow JavaScript in another process. */
export interface Sandbox {
  /** Ends its child processes. Safe to call twice. */
  close(): Promise<void>
}
