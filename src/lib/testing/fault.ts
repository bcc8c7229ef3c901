import {BatonError} from '../support/errors.js'
import {suggestion} from '../support/suggestion.js'

/** The way to a value in a case, such as `['mocks', 'Price']`. */
export type KeyPath = readonly (string | number)[]

/** Why a case cannot be run to its end. That is the test's fault, where a workflow that fails is a result. */
export class CaseFault extends BatonError {
  constructor(
    code: string,
    message: string,
    readonly place: {readonly path?: KeyPath; readonly node?: string} = {},
  ) {
    super('invalid', code, message)
  }
}

/** A node needs something from outside, and nothing stands in for it. */
export class Unmocked extends CaseFault {
  constructor(
    readonly node: string,
    /** Completes "Node X …". */
    readonly need: string,
    advice: string,
  ) {
    super('unmocked', `Node "${node}" ${need}. ${advice}`, {node})
  }
}

export async function unknownName(
  what: string,
  name: string,
  known: readonly string[],
  path: KeyPath,
): Promise<CaseFault> {
  return new CaseFault('unknown-name', `There is no ${what} "${name}".${await suggestion(name, known)}`, {path})
}
