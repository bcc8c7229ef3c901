/** The latest that has happened for one of a root's items. */
interface Latest {
  readonly itemIndex: number
  readonly isAnswer: boolean
  hasFailed: boolean
  /** The sub-node that has recorded the answer. */
  model?: string
}

/**
 * A root that fails does not say for which item. It may be an answer that it could not use, and a retry that was given
 * that again would fail again. This finds such answers among the items that it was working on together.
 */
export class LastAnswers {
  private readonly items = new Map<number, Latest>()
  private batch = 0
  private underWay = 0

  /** Follows one call to a model, a tool or a memory. */
  async follow<T>(call: {itemIndex: number; batch: number; isAnswer?: boolean}, work: () => Promise<T>): Promise<T> {
    const {itemIndex, batch, isAnswer = false} = call
    if (batch > this.batch && this.underWay === 0) this.items.clear()
    this.batch = Math.max(batch, this.batch)
    const latest = {itemIndex, isAnswer: false, hasFailed: false}
    this.items.set(itemIndex, latest)
    this.underWay++
    try {
      const result = await work()
      this.items.set(itemIndex, {itemIndex, isAnswer, hasFailed: false})
      return result
    } catch (error) {
      latest.hasFailed = true
      throw error
    } finally {
      this.underWay--
    }
  }

  /** For a model that has recorded its answer, or a sub-node that has failed, such as an output parser. */
  note(itemIndex: number, news: {model: string} | {hasFailed: true}): void {
    const latest = this.items.get(itemIndex)
    if (latest) Object.assign(latest, news)
  }

  /** Those of the items that are known to have failed, or else of all. */
  suspects(): Pick<Latest, 'itemIndex' | 'model'>[] {
    const all = [...this.items.values()]
    const failed = all.filter(({hasFailed}) => hasFailed)
    return (failed.length > 0 ? failed : all).filter(({isAnswer}) => isAnswer)
  }
}
