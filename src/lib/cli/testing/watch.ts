import {stat} from 'node:fs/promises'
import {setTimeout as sleep} from 'node:timers/promises'
import {findJsonFiles} from '../../workflow/files.js'

const POLL_MS = 250

/**
 * The state of the JSON files in these places. It is polled, since editors and git replace files and whole folders,
 * which `fs.watch` loses track of.
 */
async function fingerprintOf(places: readonly string[]): Promise<Map<string, string>> {
  const files = await Promise.all(places.map((place) => findJsonFiles([place]).catch(() => [])))
  const states = files.flat().map(async (file): Promise<[string, string]> => {
    const entry = await stat(file).catch(() => undefined)
    return [file, `${entry?.mtimeMs} ${entry?.size}`]
  })
  return new Map(await Promise.all(states))
}

/** Calls `work` now and after each change, until `signal` aborts. `work` gives the further files that it has read. */
export async function onEachChange(
  paths: readonly string[],
  signal: AbortSignal,
  work: () => Promise<readonly string[]>,
): Promise<void> {
  for (let read: readonly string[] = []; !signal.aborted; ) {
    // Taken first, so that a change during the work counts.
    const before = await fingerprintOf([...paths, ...read])
    read = await work()
    const seen = new Map([...(await fingerprintOf(read)), ...before])
    const hasChanged = async (): Promise<boolean> => {
      const now = await fingerprintOf([...paths, ...read, ...seen.keys()])
      return now.size !== seen.size || [...now].some(([file, state]) => seen.get(file) !== state)
    }
    do await sleep(POLL_MS, undefined, {signal}).catch(() => {})
    while (!signal.aborted && !(await hasChanged()))
  }
}
