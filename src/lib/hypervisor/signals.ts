import {Supervisor, type SupervisorOptions} from './supervisor.js'

/** Runs a supervisor that this process's signals steer, and gives its exit code. */
export async function superviseUntilDrained(options: SupervisorOptions): Promise<number> {
  const supervisor = new Supervisor(options)
  const drain = (signal: NodeJS.Signals): void => {
    options.log.info(`Draining on ${signal}.`)
    void supervisor.drain()
  }
  const replaceAll = (): void => supervisor.replaceAll()
  // Whoever reads the log may go away, which is no reason to end the cluster.
  const ignore = (): void => {}
  process.on('SIGTERM', drain).on('SIGINT', drain).on('SIGHUP', replaceAll).stderr.on('error', ignore)
  try {
    return await supervisor.run()
  } finally {
    process.off('SIGTERM', drain).off('SIGINT', drain).off('SIGHUP', replaceAll).stderr.off('error', ignore)
  }
}
