import type {Database} from '../../store/database.js'
import {allVariables, removeVariable, saveVariable, type VariableRow} from '../../store/queries/variables.js'
import type {Query} from '../../store/sql.js'
import {BatonError, found} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import type {Deployment} from '../workflows/deployment.js'

type Variable = Omit<VariableRow, 'id'>

export interface VariableChange {
  readonly key: string
  readonly change: 'added' | 'changed' | 'unchanged'
}

/** The variables that workflows read as `$vars`. When a call returns, what it changed holds in every process. */
export class WorkflowVariables {
  constructor(
    private readonly database: Database,
    private readonly deployment: Deployment,
  ) {}

  list(): Promise<VariableRow[]> {
    return this.database.read(allVariables)
  }

  async create(variable: Variable): Promise<VariableRow> {
    const row = {id: newId(), ...variable}
    await this.deployment.edit(() => this.saving(row))
    return row
  }

  update(id: string, variable: Variable): Promise<void> {
    return this.deployment.edit(async () => this.saving({...(await this.find(id)), ...variable}))
  }

  /** Creates or changes them by their keys: all, or none. Of two with the same key, the later stands. */
  async set(variables: readonly Variable[]): Promise<VariableChange[]> {
    const wanted = new Map(variables.map(({key, value}) => [key, value]))
    let changes: VariableChange[] = []
    await this.deployment.edit(async () => {
      const stored = new Map((await this.list()).map((row) => [row.key, row]))
      const rows: VariableRow[] = []
      changes = [...wanted].map(([key, value]) => {
        const earlier = stored.get(key)
        if (earlier?.value === value) return {key, change: 'unchanged'}
        rows.push({id: earlier?.id ?? newId(), key, value})
        return {key, change: earlier ? 'changed' : 'added'}
      })
      if (rows.length === 0) return undefined
      return function* (): Query<void> {
        for (const row of rows) yield* saveVariable(row)
      }
    })
    return changes
  }

  delete(id: string): Promise<void> {
    return this.deployment.edit(async () => {
      await this.find(id)
      return () => removeVariable(id)
    })
  }

  private async find(id: string): Promise<VariableRow> {
    const row = (await this.list()).find((each) => each.id === id)
    return found(row, 'variable', id)
  }

  private async saving(row: VariableRow): Promise<() => Query<unknown>> {
    const isTaken = (await this.list()).some(({id, key}) => key === row.key && id !== row.id)
    if (isTaken) throw new BatonError('conflict', 'key-taken', `There is already a variable called ${row.key}.`)
    return () => saveVariable(row)
  }
}
