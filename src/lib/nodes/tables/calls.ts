import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {TableReference, Tables} from '../../engine/tables.js'
import {BatonError} from '../../support/errors.js'
import type {Parameters} from './parameters.js'

export type Context = NodeContext<Parameters>

const NO_TABLE = 'Exports hold no tables. Make it with "baton tables:create" or "baton tables:import".'

/** A workflow from another instance names ids that do not exist here, so the name that it remembers will also do. */
export function referenceOf({
  dataTableId: {mode, value, cachedResultName},
}: Pick<Parameters, 'dataTableId'>): TableReference {
  return mode === 'name' ? {name: value} : {id: value, name: cachedResultName || undefined}
}

export function nameOf({id, name}: TableReference): string {
  return `the data table ${name ?? id}`
}

/** Makes one call to the tables as an effect. Only a call that changes nothing may be repeated. */
export function perform<T>(
  {effects, host}: Context,
  itemIndex: number,
  {label, changes}: {label: string; changes: boolean},
  call: (tables: Tables) => Promise<T>,
): Promise<T> {
  return effects.perform(itemIndex, {label, isRepeatable: !changes}, async () => {
    try {
      return await call(await host.tables())
    } catch (cause) {
      if (!(cause instanceof BatonError)) throw cause
      throw new NodeOperationError(cause.message, {
        cause,
        description: cause.code === 'no-table' ? NO_TABLE : undefined,
      })
    }
  })
}
