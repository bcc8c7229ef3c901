import type {JsonObject} from '../../support/json.js'
import {restoreTexts} from '../../support/shared-texts.js'
import type {Item} from '../../workflow/items.js'
import {customDataApi} from '../custom-data.js'
import {ExpressionError} from '../errors.js'
import type {Snapshot} from '../snapshot.js'
import {parseJson, stringify} from './bridge.js'
import {jmespath, luxon, useTimezone} from './libraries.js'
import {type Copy, describeBinary, OtherNodes, opaque} from './other-nodes.js'

export const copyJson: Copy = (value) => (value === undefined ? value : parseJson(stringify(value)))
export const same: Copy = (value) => value

/** Restores a snapshot's texts in place, numbers its input items and applies its time zone. */
export function openSnapshot(snapshot: Snapshot): Snapshot {
  if (snapshot.texts) Object.assign(snapshot, restoreTexts({...snapshot, texts: []}, snapshot.texts))
  useTimezone(snapshot.timezone)
  snapshot.input.forEach((item, at) => {
    item.pairedItem = {item: snapshot.offset + at}
  })
  return snapshot
}

/** The roots (`$json`, `$('X')` and the rest) over one snapshot. `copy` is applied to all data that they hand out. */
export class Roots {
  readonly others: OtherNodes

  constructor(
    readonly snapshot: Snapshot,
    readonly copy: Copy,
  ) {
    this.others = new OtherNodes(snapshot, copy)
  }

  get(name: string, index: number): unknown {
    const root = ROOTS.get(name)
    if (root) return root(this, index)
    return Object.hasOwn(this.snapshot.facts, name) ? this.copy(this.snapshot.facts[name]) : undefined
  }

  item(index: number): Item | undefined {
    return this.snapshot.input[index - this.snapshot.offset]
  }
}

type Root = (roots: Roots, index: number) => unknown

const json: Root = (roots, index) => roots.copy(roots.item(index)?.json)
const itemIndex: Root = (_roots, index) => index

/** An object each of whose members is computed when it is read. */
const lookup = (read: (name: string) => unknown): object =>
  new Proxy({}, {get: (_target, name) => (typeof name === 'string' && name !== 'toJSON' ? read(name) : undefined)})

const input: Root = (roots, index) => {
  const {snapshot, others, copy} = roots
  const previous = (): {params?: JsonObject; context?: JsonObject} =>
    snapshot.previousNode === undefined ? {} : others.named(snapshot.previousNode)
  return opaque({
    get item() {
      return copy(roots.item(index))
    },
    first: () => copy(snapshot.ends ? snapshot.ends[0] : snapshot.input[0]) ?? undefined,
    last: () => copy(snapshot.ends ? snapshot.ends[1] : snapshot.input.at(-1)) ?? undefined,
    all: () => copy(snapshot.input),
    get params() {
      return copy(previous().params)
    },
    get context() {
      return copy(previous().context)
    },
  })
}

/** The model's values come as the extra root `$fromAI`. Without it, as in n8n, the first item stands in. */
const fromAi: Root =
  ({snapshot, copy}) =>
  (key: unknown, _description?: string, _type?: string, fallback?: unknown) => {
    if (typeof key !== 'string' || !/^[\w-]{1,64}$/.test(key)) {
      throw new ExpressionError('Invalid parameter key, must be 1 to 64 letters, numbers, underscores or hyphens')
    }
    const values = (snapshot.facts.$fromAI ?? (snapshot.ends ?? snapshot.input)[0]?.json ?? {}) as JsonObject
    return (Object.hasOwn(values, key) ? copy(values[key]) : undefined) ?? fallback
  }

const search: Root = () => (data: unknown, query: unknown) => {
  if (typeof data !== 'object' || typeof query !== 'string') {
    throw new ExpressionError('expected two arguments (Object, string) for this function')
  }
  return jmespath().search(data, query)
}

function blockedEnv(): never {
  throw new ExpressionError('access to env vars denied', 'Set N8N_BLOCK_ENV_ACCESS_IN_NODE=false to allow it.')
}

const ROOTS: ReadonlyMap<string, Root> = new Map(
  Object.entries({
    $json: json,
    $data: json,
    $binary: (roots, index) => describeBinary(roots.item(index) ?? {json: {}}),
    $thisItem: (roots, index) => roots.copy(roots.item(index)),
    $itemIndex: itemIndex,
    $thisItemIndex: itemIndex,
    $position: itemIndex,
    $input: input,
    $:
      ({others}, index) =>
      (name?: string) =>
        name ? others.byLineage(name, index) : {},
    $node: ({others}, index) => lookup((name) => others.byPosition(name, index)),
    $items:
      ({snapshot, others, copy}) =>
      (name?: string, output = 0, run?: number) =>
        copy(name === undefined ? snapshot.input : others.output(name, output, run)),
    $item: (roots) => (index: number | string) =>
      lookup((name) => {
        if (name === '$json' && !roots.item(Number(index))) throw new ExpressionError(`The input has no item ${index}`)
        return roots.get(name, Number(index))
      }),
    $env: ({snapshot, copy}) => copy(snapshot.facts.$env) ?? lookup(blockedEnv),
    $execution: ({snapshot}) => ({
      ...(snapshot.facts.$execution as JsonObject),
      customData: customDataApi(snapshot.customData ?? {}),
    }),
    $fromAI: fromAi,
    $fromAi: fromAi,
    $fromai: fromAi,
    $jmespath: search,
    $jmesPath: search,
    $now: () => luxon().DateTime.now(),
    $today: () => luxon().DateTime.now().startOf('day'),
    DateTime: () => luxon().DateTime,
    Duration: () => luxon().Duration,
    Interval: () => luxon().Interval,
  } satisfies Record<string, Root>),
)
