import type {RunExecutionData} from '../../../engine/run-object.js'
import type {ItemsByPort, RunError} from '../../../workflow/items.js'

/** The form of a resume link's signature. */
const SIGNATURE = /[\da-f]{64,}/gi

export interface Sought {
  readonly text: string
  /** Set for one who may not have resume links, and could spell one out by searching for ever longer parts of it. */
  readonly skipsSignatures?: boolean
}

/** Matches the text itself, in any case. */
export function patternOf(text: string): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'iu')
}

/** Whether a value in one of the run's items, the name of one of its files, or one of its errors holds the text. */
export function holdsText(run: RunExecutionData, {text, skipsSignatures}: Sought): boolean {
  const pattern = patternOf(text)
  // Many items may share one large value.
  const seen = new Set<unknown>()
  const pending = [...searchedParts(run)]
  while (pending.length > 0) {
    const value = pending.pop()
    if (value === undefined || value === null || seen.has(value)) continue
    seen.add(value)
    if (typeof value === 'object') for (const inner of Object.values(value)) pending.push(inner)
    else if (pattern.test(skipsSignatures ? `${value}`.replace(SIGNATURE, ' ') : `${value}`)) return true
  }
  return false
}

function* searchedParts({resultData, executionData}: RunExecutionData): Generator<unknown> {
  yield wordsOf(resultData.error)
  for (const {data} of executionData.nodeExecutionStack) yield* contentsOf(data)
  for (const {data, inputOverride, error} of Object.values(resultData.runData).flat()) {
    yield* contentsOf(data)
    yield* contentsOf(inputOverride)
    yield wordsOf(error)
  }
}

function* contentsOf(ports: ItemsByPort = {}): Generator<unknown> {
  for (const item of Object.values(ports).flat(2)) {
    yield item?.json
    for (const file of Object.values(item?.binary ?? {})) yield file?.fileName
  }
}

/** What it tells a reader, without what only says where it was thrown. */
function wordsOf(error: RunError | undefined): unknown {
  return error && {...error, name: null, stack: null, timestamp: null, node: null, context: null}
}
