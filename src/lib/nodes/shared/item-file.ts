import {NodeOperationError} from '../../engine/errors.js'
import type {BinaryData, Item} from '../../workflow/items.js'

/** The item's file of this name. `parameter` is where the name came from. */
export function fileOf({binary}: Item, name: string, parameter = 'binaryPropertyName'): BinaryData {
  const file = binary && Object.hasOwn(binary, name) ? binary[name] : undefined
  if (!file) throw new NodeOperationError(`The item has no binary field '${name}'`, {parameter})
  return file
}
