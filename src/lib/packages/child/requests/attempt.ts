import type {RequestOptions} from '../classes.js'
import {AxiosError} from './send.js'

/** Sends a request once. */
export type Attempt<T> = (request: RequestOptions) => Promise<T>

export function refusedWith(error: unknown, statuses: unknown): boolean {
  return error instanceof AxiosError && [statuses].flat().includes(error.response?.status)
}
