import {change, type Query, rows} from '../sql.js'

export interface VariableRow {
  readonly id: string
  readonly key: string
  readonly value: string
}

export function allVariables(): Query<VariableRow[]> {
  return rows('SELECT id, key, value FROM baton_variable ORDER BY id')
}

export function saveVariable({id, key, value}: VariableRow): Query<number> {
  return change(
    `INSERT INTO baton_variable (id, key, value) VALUES (?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET key = excluded.key, value = excluded.value`,
    id,
    key,
    value,
  )
}

export function removeVariable(id: string): Query<number> {
  return change('DELETE FROM baton_variable WHERE id = ?', id)
}
