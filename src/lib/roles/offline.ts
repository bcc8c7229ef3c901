import type {Settings} from '../config/settings.js'
import {type InProcessApi, openInProcess} from '../http/api/in-process.js'
import {createInstance} from './instance.js'
import {alone, quiet} from './settings.js'

/**
 * The API over the instance's database, in this process. It never consumes, leads, recovers or upgrades the schema,
 * so it is harmless even beside a server that nobody told it about.
 */
export async function openOffline(settings: Settings, {create}: {create: boolean}): Promise<InProcessApi> {
  const instance = await createInstance({settings: quiet(alone(settings)), role: 'offline', create})
  const api = await openInProcess(await instance.operator())
  return {
    send: api.send,
    async close() {
      await instance.drain()
      await api.close()
      await instance.close()
    },
  }
}
