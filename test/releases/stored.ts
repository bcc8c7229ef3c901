import {fileURLToPath} from 'node:url'
import type {Instance} from '../helpers/instance.js'

/** A folder for each released format. They are never edited. */
export const HOMES = fileURLToPath(new URL('homes', import.meta.url))
export const PUBLIC_URL = 'http://flows.example'
export const SETTINGS = {EXECUTIONS_DATA_PRUNE: 'false', N8N_GRACEFUL_SHUTDOWN_TIMEOUT: '1'}
/** Too large to stay inside a run object. */
export const FILE_TEXT = {piece: 'é😀 ', times: 12_000}

/** All that the API shows of a recorded home. */
export async function readBack(instance: Instance, ids: Record<string, string>) {
  const paths = [
    '/workflows',
    '/credentials',
    '/variables',
    ...Object.values(ids).map((id) => `/executions/${id}?includeData=true`),
  ]
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await instance.must('GET', path)])))
}
