import {BatonError} from '../../support/errors.js'
import {suggestion} from '../../support/suggestion.js'
import {pick} from './prompts.js'
import {plain} from './style.js'

/** Finds one of `all` by its exact name, and offers a list when none was given. `what` is their kind, in words. */
export async function chooseNamed<T>(
  what: string,
  all: readonly T[],
  nameOf: (one: T) => string,
  given: string | undefined,
): Promise<T> {
  const missing = (rest: string): BatonError =>
    new BatonError('notFound', `no-${what.replaceAll(' ', '-')}`, `There is no ${what} ${rest}`)
  if (given) {
    const match = all.find((one) => nameOf(one) === given)
    if (match) return match
    throw missing(`"${given}".${await suggestion(given, all.map(nameOf))}`)
  }
  if (all.length === 0) throw missing('to choose from.')
  return pick(
    `Which ${what}?`,
    all.map((value) => ({value, name: plain(nameOf(value))})),
  )
}
