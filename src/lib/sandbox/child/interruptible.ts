import {createContext, Script} from 'node:vm'

const script = new Script('work()')
let context: {work?: () => void} | undefined

/** Runs `work`, and says whether it ran to its end. SIGINT ends it, with no `catch` or `finally` of its own run. */
export function runInterruptibly(work: () => void): boolean {
  context ??= createContext()
  context.work = work
  try {
    script.runInContext(context, {breakOnSigint: true})
    return true
  } catch (error) {
    // It belongs to the context, so it is no `Error` of ours.
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_INTERRUPTED') return false
    throw error
  } finally {
    context.work = undefined
  }
}
