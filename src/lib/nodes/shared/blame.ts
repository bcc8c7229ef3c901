import {locate} from '../../engine/errors.js'

/** Runs `work`, and puts a failure, such as a library's, down to this parameter. */
export function blaming<T>(parameter: string, work: () => T): T {
  const rethrow = (error: unknown): never => {
    throw locate(error, {parameter})
  }
  try {
    const result = work()
    return result instanceof Promise ? (result.catch(rethrow) as T) : result
  } catch (error) {
    return rethrow(error)
  }
}
