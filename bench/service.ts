import {fork} from 'node:child_process'
import {once} from 'node:events'

/** The outside world runs in a process of its own, so that it does not hold up the load. */
export async function withService<T>(work: (url: string) => Promise<T>): Promise<T> {
  const child = fork(new URL('service-process.ts', import.meta.url))
  try {
    const [port] = await once(child, 'message')
    return await work(`http://127.0.0.1:${port}`)
  } finally {
    child.kill()
  }
}
