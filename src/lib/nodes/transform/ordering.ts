import isEqual from 'lodash-es/isEqual.js'
import lt from 'lodash-es/lt.js'
import type {Json} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'

/** An item with the values that it is ordered by. */
export interface Keyed {
  readonly item: Item
  readonly values: readonly (Json | undefined)[]
}

/** Orders by the first value that differs. As in n8n, what is neither equal nor less, such as an object, is greater. */
export function compareKeyed(a: Keyed, b: Keyed, descending: readonly boolean[] = []): number {
  for (const [position, value] of a.values.entries()) {
    const other = b.values[position]
    if (!isEqual(value, other)) return (lt(value, other) ? -1 : 1) * (descending[position] ? -1 : 1)
  }
  return 0
}
