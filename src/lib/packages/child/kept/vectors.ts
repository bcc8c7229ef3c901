import {LRUCache} from 'lru-cache'
import {MB} from '../../../config/memory.js'
import {NodeOperationError} from '../../../engine/errors.js'
import type {Memories, StoreFacts, VectorRange} from '../../../engine/memories.js'

type Vector = Float32Array | Float64Array
type Reader = Pick<Memories, 'store' | 'vectors' | 'documents'>

/** So many numbers are read at a time, so that no read holds up the process that has the database. */
const PAGE_NUMBERS = 2 ** 17
const CACHE_BYTES = 64 * MB
const CACHE_MS = 10 * 60_000
/** What the heap needs for a typed array, apart from its numbers. */
const ARRAY_BYTES = 200
const MAX_TRIES = 5

export interface Match {
  readonly json: string
  readonly score: number
}

/** Most models give 32-bit numbers. Others are kept whole, so that no score changes. */
export function encodeVector(numbers: readonly number[]): Buffer {
  const isNarrow = numbers.every((each) => Math.fround(each) === each)
  return Buffer.from((isNarrow ? Float32Array : Float64Array).from(numbers).buffer)
}

function decodeVector(bytes: Buffer, dimensions: number): Vector {
  const {buffer} = new Uint8Array(bytes)
  return bytes.length === dimensions * Float32Array.BYTES_PER_ELEMENT
    ? new Float32Array(buffer)
    : new Float64Array(buffer)
}

/** Compares a query with every vector of a store. It keeps those that it has read, as they never change. */
export class VectorSearch {
  private readonly pages: LRUCache<string, Vector[]>

  constructor(private readonly cacheBytes = CACHE_BYTES) {
    this.pages = new LRUCache<string, Vector[]>({
      maxSize: cacheBytes,
      sizeCalculation: sizeOf,
      ttl: CACHE_MS,
      ttlAutopurge: true,
      updateAgeOnGet: true,
    })
  }

  /** The most similar first, and of equals the oldest. */
  async nearest(reader: Reader, key: string, query: readonly number[], limit: number): Promise<Match[]> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const store = await reader.store(key)
      if (!store) return []
      if (store.dimensions !== query.length) {
        throw new NodeOperationError(
          `The vector store "${key}" holds vectors of ${store.dimensions} dimensions, and the query has ${query.length}`,
          {description: 'Search with the embeddings model that filled it.'},
        )
      }
      const scores = await this.scores(reader, store, Float64Array.from(query))
      if (!scores) continue
      const positions = ranked(scores).slice(0, limit)
      const documents = await reader.documents({id: store.id, positions})
      if (documents) return documents.map((json, rank) => ({json, score: scores[positions[rank] as number] as number}))
    }
    throw new NodeOperationError(`The vector store "${key}" was cleared during each of ${MAX_TRIES} tries to search it`)
  }

  private async scores(reader: Reader, store: StoreFacts, query: Float64Array): Promise<number[] | undefined> {
    const {id, count, dimensions} = store
    const step = Math.ceil(PAGE_NUMBERS / dimensions)
    const scores: number[] = []
    let bytes = 0
    for (let from = 0; from < count; from += step) {
      const [name, range] = [`${id} ${from}`, {id, from, count: Math.min(step, count - from)}]
      const known = this.pages.get(name) ?? []
      const page = await completed(known, range, reader, dimensions)
      if (!page) return undefined
      bytes += sizeOf(page)
      // The end of a store that does not fit would push out its start before the next search came to that.
      if (page !== known && bytes <= this.cacheBytes) this.pages.set(name, page)
      for (const vector of page.slice(0, range.count)) scores.push(cosine(query, vector))
    }
    return scores
  }
}

/** The page with the vectors that have been added to it since it was read. */
async function completed(
  known: Vector[],
  {id, from, count}: VectorRange,
  reader: Reader,
  dimensions: number,
): Promise<Vector[] | undefined> {
  if (known.length >= count) return known
  const rest = await reader.vectors({id, from: from + known.length, count: count - known.length})
  return rest && known.concat(rest.map((bytes) => decodeVector(bytes, dimensions)))
}

function sizeOf(page: readonly Vector[]): number {
  return page.reduce((sum, {byteLength}) => sum + byteLength + ARRAY_BYTES, 0)
}

/** A vector of zeros has no score, and comes last. */
function ranked(scores: readonly number[]): number[] {
  const keys = scores.map((score) => (Number.isNaN(score) ? -2 : score))
  return [...keys.keys()].sort((a, b) => (keys[b] as number) - (keys[a] as number))
}

function cosine(a: Float64Array, b: Vector): number {
  let product = 0
  let squaresOfA = 0
  let squaresOfB = 0
  for (let index = 0; index < a.length; index++) {
    const x = a[index] as number
    const y = b[index] as number
    product += x * y
    squaresOfA += x * x
    squaresOfB += y * y
  }
  return product / (Math.sqrt(squaresOfA) * Math.sqrt(squaresOfB))
}
