import {Flags} from '@oclif/core'
import {BatonError} from '../../support/errors.js'

export const yesFlag = Flags.boolean({char: 'y', summary: 'Go ahead without asking.'})

export interface Choice<T> {
  /** Already made harmless. */
  readonly name: string
  readonly value: T
}

/** Questions go to stderr, so that the result can still be piped. */
export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY)
}

/** Asks before a destructive step, on a terminal and without `--yes`. Throws if the answer is no. */
export async function confirm(message: string, yes: boolean): Promise<void> {
  if (yes || !canAsk()) return
  if (!(await ask<boolean>({type: 'confirm', message, default: false}))) throw declined()
}

/** A list that typing narrows. */
export function pick<T>(message: string, choices: readonly Choice<T>[]): Promise<T> {
  const source = (term = ''): Choice<T>[] => choices.filter(({name}) => name.toLowerCase().includes(term.toLowerCase()))
  return ask<T>({type: 'search', message, source, pageSize: 12})
}

export async function ask<T>(question: object): Promise<T> {
  const {default: inquirer} = await import('inquirer')
  const prompt = inquirer.createPromptModule({output: process.stderr})
  try {
    return (await prompt([{name: 'answer', ...question}] as never)).answer
  } catch (error) {
    throw error instanceof Error && /^(Exit|Abort)PromptError$/.test(error.name) ? declined() : error
  }
}

function declined(): BatonError {
  return new BatonError('failed', 'declined', 'Nothing was done.')
}
