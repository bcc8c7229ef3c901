export interface KeptMessage {
  /** Rises within a session, and stays the message's own. */
  readonly position: number
  readonly json: string
}

export interface SessionChange {
  readonly session: string
  /** By position, so that messages which have arrived since the session was read stay. */
  readonly remove: readonly number[]
  /** Each as JSON text. */
  readonly add: readonly string[]
}

export interface Insertion {
  readonly key: string
  /** Whether these take the place of all that the store holds. */
  readonly replaces: boolean
  readonly dimensions: number
  readonly documents: readonly {readonly json: string; readonly vector: Buffer}[]
}

/** A store only grows, and one that is cleared gets a new id. So what has been read under an id stays true. */
export interface StoreFacts {
  readonly id: number
  /** Its documents have the positions from 0 up to this. */
  readonly count: number
  readonly dimensions: number
}

export interface VectorRange {
  readonly id: number
  readonly from: number
  readonly count: number
}

export interface Selection {
  readonly id: number
  readonly positions: readonly number[]
}

/** What AI nodes keep across executions: the workflow's own chat sessions, and the instance's vector stores. */
export interface Memories {
  /** Oldest first: all, or only the `last` ones. */
  messages(wanted: {readonly session: string; readonly last?: number}): Promise<KeptMessage[]>
  /** All or nothing. Beyond a session's limits, its oldest messages are forgotten. */
  changeSession(change: SessionChange): Promise<void>
  /** All or nothing. What does not fit is refused. */
  insert(insertion: Insertion): Promise<void>
  store(key: string): Promise<StoreFacts | undefined>
  /** These two give nothing once the store's documents have been removed. */
  vectors(range: VectorRange): Promise<Buffer[] | undefined>
  documents(selection: Selection): Promise<string[] | undefined>
}
