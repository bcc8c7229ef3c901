import {setTimeout as sleep} from 'node:timers/promises'
import {isUnavailable, messageOf} from '../../support/errors.js'
import {LiveView} from './live-view.js'
import {plain, style} from './style.js'
import {toJson} from './wording.js'

const EVERY_MS = 1000

export interface Reading {
  readonly json: unknown
  readonly lines: readonly string[]
}

/** Redraws a terminal each second. Anywhere else, readings follow each other; as JSON, one a line. */
export async function watch(read: () => Promise<Reading>, asJson: boolean, interrupted: AbortSignal): Promise<void> {
  const view = new LiveView(process.stdout)
  for (let isFirst = true; !interrupted.aborted; isFirst = false) {
    try {
      const {json, lines} = await read()
      if (asJson) process.stdout.write(`${toJson(json, 0)}\n`)
      else if (process.stdout.isTTY) view.draw(lines)
      else process.stdout.write(`${lines.join('\n')}\n\n`)
    } catch (error) {
      // The view outlasts an outage, which is when it is wanted most.
      if (isFirst || !isUnavailable(error)) throw error
      if (process.stdout.isTTY && !asJson) view.draw([style.red(plain(messageOf(error)))])
      else process.stderr.write(`${plain(messageOf(error))}\n`)
    }
    await sleep(EVERY_MS, undefined, {signal: interrupted}).catch(() => {})
  }
}
