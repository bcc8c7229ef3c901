import {LiveView} from '../terminal/live-view.js'
import {plain} from '../terminal/style.js'
import {counted, duration} from '../terminal/wording.js'

export const RESTART_NOTE = 'A running instance keeps the nodes that it has loaded until it is restarted.'

const REDRAW_MS = 200
const LINE_MS = 15_000

/** npm does not know how much it has left to do, so this shows what it has done: in place, or as a line now and then. */
export async function withProgress<T>(title: string, work: (onFetch: () => void) => Promise<T>): Promise<T> {
  const {stderr} = process
  const view = new LiveView(stderr)
  const startedAt = Date.now()
  let fetched = 0
  const show = (): void => {
    const line = `${counted(fetched, 'download')} in ${duration(Date.now() - startedAt)}`
    if (stderr.isTTY) view.draw([line])
    else stderr.write(`${line}\n`)
  }
  stderr.write(`${plain(title)}\n`)
  const timer = setInterval(show, stderr.isTTY ? REDRAW_MS : LINE_MS)
  try {
    return await work(() => fetched++)
  } finally {
    clearInterval(timer)
    view.clear()
  }
}
