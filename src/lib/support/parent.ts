// How a child process leaves its life to its parent.

/** A terminal's signals reach the whole process group, but the parent still needs its children while it drains. */
export function leaveSignalsToParent(...signals: NodeJS.Signals[]): void {
  for (const signal of signals) process.on(signal, () => {})
}

/** For a thread to call now and then. It works even while the main thread is held, which `process.exit` would not. */
export function dieIfOrphaned(parentPid: number): void {
  if (process.ppid !== parentPid) process.kill(process.pid, 'SIGKILL')
}
