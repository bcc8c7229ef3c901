export function overdueMessage(timeoutMs: number): string {
  return `The code ran for more than ${timeoutMs / 1000} s. N8N_RUNNERS_TASK_TIMEOUT sets the limit.`
}

/** Gives nothing unless a process's last words say that it ran out of memory. */
export function outOfMemoryMessage(stderr: string): string | undefined {
  if (!/out of memory|invalid (size|table size)/i.test(stderr)) return undefined
  return 'The sandbox ran out of memory. N8N_RUNNERS_MAX_OLD_SPACE_SIZE sets its limit.'
}
