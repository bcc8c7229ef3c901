/** Small values that all processes share until they expire. */
export interface Cache {
  get(key: string): Promise<string | undefined>
  set(key: string, value: string, ttlMs: number): Promise<void>
  delete(key: string): Promise<void>
  /** Safe to call twice. */
  close(): Promise<void>
}
