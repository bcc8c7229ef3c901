import type {NodeContext} from '../../engine/node-type.js'

const WITH_FLAGS = /^\/(.*?)\/([gimusy]*)$/
const RUN_TESTS = '={{ $tests.map((test) => new RegExp(test[0], test[1]).test(test[2])) }}'

/**
 * An author's regular expression can take for ever, so it runs in the sandbox. To do that in batches, `test` guesses
 * and notes the question, `settle` gets the answers, and the caller then asks again.
 */
export class Patterns {
  /** How many of the answers so far were guesses. */
  guesses = 0
  private readonly answers = new Map<string, Map<string, boolean | undefined>>()
  private open: {readonly pattern: string; readonly test: [source: string, flags: string, text: string]}[] = []

  /** `pattern` is bare, or between slashes and followed by flags. */
  test(pattern: string, text: string): boolean {
    const known = this.answers.get(pattern) ?? new Map<string, boolean | undefined>()
    const answer = known.get(text)
    if (answer !== undefined) return answer
    if (!known.has(text)) {
      const [, source = pattern, flags = ''] = WITH_FLAGS.exec(pattern) ?? []
      // Compiling it here raises a syntax error for the item that it belongs to.
      const compiled = new RegExp(source, flags)
      this.open.push({pattern, test: [compiled.source, flags, text]})
      this.answers.set(pattern, known.set(text, undefined))
    }
    this.guesses++
    return false
  }

  async settle(context: Pick<NodeContext<unknown>, 'evaluate'>): Promise<void> {
    const asked = this.open
    this.open = []
    const results = (await context.evaluate(RUN_TESTS, 0, {$tests: asked.map(({test}) => test)})) as boolean[]
    for (const [index, {pattern, test}] of asked.entries()) {
      this.answers.get(pattern)?.set(test[2], results[index] === true)
    }
  }
}
