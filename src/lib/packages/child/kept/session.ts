import type {SessionChange} from '../../../engine/memories.js'

/** What a session needs of the process that keeps it. */
export interface SessionKeeper<Message> {
  read(last?: number): Promise<{readonly position: number; readonly message: Message}[]>
  change(remove: SessionChange['remove'], add: readonly Message[]): Promise<void>
}

/**
 * One chat session, for the length of a root's call. To delete some messages, a node reads all, clears them and adds
 * the rest again. Here that becomes one write, which takes out only the messages that were read and not added again.
 */
export class Session<Message> {
  private seen: Map<Message, number> | undefined
  private cleared = new Map<Message, number>()

  constructor(private readonly keeper: SessionKeeper<Message>) {}

  async all(): Promise<Message[]> {
    await this.flush()
    this.seen = new Map((await this.keeper.read()).map(({message, position}) => [message, position]))
    return [...this.seen.keys()]
  }

  async last(count: number): Promise<Message[]> {
    await this.flush()
    return (await this.keeper.read(count)).map(({message}) => message)
  }

  async add(messages: readonly Message[]): Promise<void> {
    const firstNew = messages.findIndex((message) => !this.cleared.delete(message))
    if (firstNew >= 0) await this.write(messages.slice(firstNew))
  }

  /** It takes effect with the next read, new message or `flush`. */
  async clear(): Promise<void> {
    if (!this.seen) await this.all()
    this.cleared = new Map(this.seen)
  }

  async flush(): Promise<void> {
    if (this.cleared.size > 0) await this.write([])
  }

  private async write(add: readonly Message[]): Promise<void> {
    const remove = [...this.cleared.values()]
    this.cleared.clear()
    this.seen = undefined
    await this.keeper.change(remove, add)
  }
}
