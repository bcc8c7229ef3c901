import {AI_PACKAGE} from '../../../nodes/packages.js'
import type {Loose} from '../classes.js'
import {type NodeCall, serialize} from '../node-call.js'
import {libraryOf} from './libraries.js'
import {encodeVector, VectorSearch} from './vectors.js'

/** How the types of the node and of its two forerunners begin. */
export const SIMPLE_VECTOR_STORE = `${AI_PACKAGE}.vectorStoreInMemory`
/** As many as the node embeds at a time by default, so that such a batch is one write. */
const DOCUMENTS_A_WRITE = 200

interface Document {
  readonly pageContent: string
  readonly metadata: Loose
  readonly id?: string
}

interface Embeddings {
  embedDocuments(texts: string[]): Promise<number[][]>
}

interface Libraries {
  readonly MemoryVectorStoreManager: {getInstance(embeddings: Embeddings, ...rest: unknown[]): unknown}
  readonly VectorStore: new (embeddings: Embeddings, fields: Loose) => object
  readonly Document: new (fields: Document) => Document
}

const search = new VectorSearch()
const managers = new WeakMap<Embeddings, KeptStores>()
const replaced = new WeakSet<object>()

/**
 * These nodes ask their package for the one manager of all stores, and hand it the embeddings that they have just been
 * given. From now on, these embeddings get them a manager whose stores are in baton's database.
 */
export function keepStoresOf(call: NodeCall, embeddings: unknown): void {
  const {MemoryVectorStoreManager: Manager} = libraryOf<Libraries>(
    call,
    '@n8n/ai-utilities',
    'MemoryVectorStoreManager',
  )
  managers.set(embeddings as Embeddings, new KeptStores(call, embeddings as Embeddings))
  if (replaced.has(Manager)) return
  replaced.add(Manager)
  const own = Manager.getInstance.bind(Manager)
  Manager.getInstance = (given, ...rest) => managers.get(given) ?? own(given, ...rest)
}

/** As much of n8n's `MemoryVectorStoreManager` as its nodes use in a run. */
class KeptStores {
  private readonly cleared = new Set<string>()

  constructor(
    private readonly call: NodeCall,
    private readonly embeddings: Embeddings,
  ) {}

  /** The node asks to clear the store with each batch, which would leave only its last. */
  async addDocuments(key: string, documents: readonly Document[], clearStore = false): Promise<void> {
    const vectors = await this.embeddings.embedDocuments(documents.map(({pageContent}) => pageContent))
    const replaces = clearStore && !this.cleared.has(key)
    await this.addVectors(key, vectors, documents, replaces)
    if (replaces) this.cleared.add(key)
  }

  async getVectorStore(key: string): Promise<object> {
    const {VectorStore} = libraryOf<Libraries>(this.call, '@langchain/core/vectorstores', 'VectorStore')
    class KeptStore extends VectorStore {
      _vectorstoreType(): string {
        return 'memory'
      }
    }
    return Object.assign(new KeptStore(this.embeddings, {}), {
      addDocuments: (documents: Document[]) => this.addDocuments(key, documents),
      addVectors: (vectors: number[][], documents: Document[]) => this.addVectors(key, vectors, documents, false),
      similaritySearchVectorWithScore: (query: number[], limit: number) => this.nearest(key, query, limit),
    })
  }

  private async addVectors(
    key: string,
    vectors: number[][],
    given: readonly Document[],
    replaces: boolean,
  ): Promise<void> {
    const {call} = this
    const dimensions = vectors[0]?.length ?? 0
    if (vectors.length !== given.length || vectors.some((vector) => !vector?.length || vector.length !== dimensions)) {
      throw call.failure('The embeddings model did not give one vector for each document, all of one length')
    }
    const all = given.map(({pageContent, metadata, id}, index) => ({
      json: serialize({pageContent, metadata, id}),
      vector: encodeVector(vectors[index] as number[]),
    }))
    for (let from = 0; from === 0 || from < all.length; from += DOCUMENTS_A_WRITE) {
      call.signal.throwIfAborted()
      const documents = all.slice(from, from + DOCUMENTS_A_WRITE)
      await call.parent.call('insert', {key: `${key}`, dimensions, documents, replaces: replaces && from === 0})
    }
  }

  private async nearest(key: string, query: number[], limit: number): Promise<[Document, number][]> {
    const {parent, signal} = this.call
    const {Document} = libraryOf<Libraries>(this.call, '@langchain/core/documents', 'Document')
    const matches = await search.nearest(
      {
        store: (wanted) => parent.call('store', wanted),
        vectors: (range) => parent.call('vectors', range, undefined, signal),
        documents: (selection) => parent.call('documents', selection),
      },
      `${key}`,
      query,
      limit,
    )
    return matches.map(({json, score}) => [new Document(JSON.parse(json)), score])
  }
}
