import {change, type Query} from '../sql.js'

// A run's custom data is copied into a table of its own, by which executions are found.

/** Above what a workflow may set, and below what PostgreSQL can index. */
const MAX_KEY_LENGTH = 100
const MAX_VALUE_LENGTH = 600

export function* saveCustomData(id: string, entries: Readonly<Record<string, string>>): Query<void> {
  for (const [key, value] of Object.entries(entries)) {
    yield* change(
      `INSERT INTO baton_custom_data AS d (execution_id, key, value) VALUES (?, ?, ?)
       ON CONFLICT (execution_id, key) DO UPDATE SET value = excluded.value WHERE d.value <> excluded.value`,
      id,
      key.slice(0, MAX_KEY_LENGTH),
      `${value}`.slice(0, MAX_VALUE_LENGTH),
    )
  }
}
