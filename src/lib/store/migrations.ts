import type {DatabaseSettings} from '../config/database.js'
import {BatonError} from '../support/errors.js'
import {backfillExecutions} from './backfill.js'
import {change, type Query, row} from './sql.js'

interface Types {
  /** An increasing integer key that is never used twice. */
  readonly serial: string
  readonly bytes: string
}

const TYPES: Record<DatabaseSettings['type'], Types> = {
  sqlite: {serial: 'INTEGER PRIMARY KEY AUTOINCREMENT', bytes: 'BLOB'},
  postgresdb: {serial: 'BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY', bytes: 'BYTEA'},
}

/** Released migrations are never edited. Times are epoch milliseconds, and JSON is text, which keeps key order. */
const MIGRATIONS: readonly ((types: Types) => string)[] = [
  ({serial, bytes}) => `
    CREATE TABLE baton_state (revision BIGINT NOT NULL, paused INTEGER NOT NULL, key_check TEXT);
    INSERT INTO baton_state (revision, paused) VALUES (0, 0);

    CREATE TABLE baton_workflow (
      id TEXT PRIMARY KEY, name TEXT NOT NULL, version_id TEXT NOT NULL, active_version_id TEXT, published_at BIGINT,
      is_archived INTEGER NOT NULL, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
      details TEXT NOT NULL, static_data TEXT
    );
    CREATE TABLE baton_version (
      id TEXT PRIMARY KEY, workflow_id TEXT NOT NULL, created_at BIGINT NOT NULL, definition TEXT NOT NULL
    );
    CREATE INDEX baton_version_by_workflow ON baton_version (workflow_id, created_at);
    CREATE TABLE baton_tag (
      id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL
    );
    CREATE TABLE baton_workflow_tag (workflow_id TEXT NOT NULL, tag_id TEXT NOT NULL, PRIMARY KEY (workflow_id, tag_id));
    CREATE TABLE baton_credential (
      id TEXT PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
      created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL, sealed TEXT NOT NULL
    );
    CREATE TABLE baton_variable (id TEXT PRIMARY KEY, key TEXT NOT NULL UNIQUE, value TEXT NOT NULL);

    CREATE TABLE baton_execution (
      id ${serial}, workflow_id TEXT NOT NULL, version_id TEXT NOT NULL, mode TEXT NOT NULL, status TEXT NOT NULL,
      epoch INTEGER NOT NULL, owner TEXT, priority INTEGER NOT NULL,
      created_at BIGINT NOT NULL, started_at BIGINT, stopped_at BIGINT, spent_ms BIGINT NOT NULL DEFAULT 0,
      wait_for TEXT, wait_till BIGINT, has_paused_for_call INTEGER NOT NULL DEFAULT 0,
      parent_id BIGINT, relation TEXT, retry_success_id BIGINT, segments INTEGER NOT NULL DEFAULT 0,
      holders TEXT NOT NULL, origin TEXT, caller TEXT, error TEXT, wake TEXT, state TEXT NOT NULL
    );
    CREATE INDEX baton_execution_by_workflow ON baton_execution (workflow_id, id);
    CREATE INDEX baton_execution_by_status ON baton_execution (status, id) WHERE status <> 'success';
    CREATE INDEX baton_execution_by_due_time ON baton_execution (wait_till, id) WHERE status = 'waiting';
    CREATE INDEX baton_execution_by_parent ON baton_execution (parent_id) WHERE parent_id IS NOT NULL;
    CREATE TABLE baton_segment (
      execution_id BIGINT NOT NULL, position INTEGER NOT NULL, runs TEXT NOT NULL, PRIMARY KEY (execution_id, position)
    );
    CREATE TABLE baton_child_result (
      parent_id BIGINT NOT NULL, key TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (parent_id, key)
    );
    CREATE TABLE baton_key (
      workflow_id TEXT NOT NULL, key TEXT NOT NULL, execution_id BIGINT NOT NULL, expires_at BIGINT NOT NULL,
      PRIMARY KEY (workflow_id, key)
    );
    CREATE INDEX baton_key_by_expiry ON baton_key (expires_at);
    CREATE TABLE baton_owner (id TEXT PRIMARY KEY, beats BIGINT NOT NULL);

    CREATE TABLE baton_file (id TEXT PRIMARY KEY, check_at BIGINT);
    CREATE INDEX baton_file_by_check_time ON baton_file (check_at) WHERE check_at IS NOT NULL;
    CREATE TABLE baton_file_chunk (
      file_id TEXT NOT NULL, position INTEGER NOT NULL, content ${bytes} NOT NULL, PRIMARY KEY (file_id, position)
    );
    CREATE TABLE baton_file_use (execution_id BIGINT NOT NULL, file_id TEXT NOT NULL, PRIMARY KEY (execution_id, file_id));
    CREATE INDEX baton_file_use_by_file ON baton_file_use (file_id);

    CREATE TABLE baton_seen (
      id ${serial}, workflow_id TEXT NOT NULL, scope TEXT NOT NULL, digest TEXT NOT NULL,
      UNIQUE (workflow_id, scope, digest)
    );
    CREATE TABLE baton_registration (
      workflow_id TEXT PRIMARY KEY, version_id TEXT NOT NULL, definition TEXT NOT NULL, static_data TEXT NOT NULL
    );
    CREATE TABLE baton_mark (workflow_id TEXT NOT NULL, scope TEXT NOT NULL, mark TEXT, PRIMARY KEY (workflow_id, scope))`,
  () => `
    CREATE TABLE baton_effect (
      execution_id BIGINT NOT NULL, place TEXT NOT NULL, kind TEXT NOT NULL, label TEXT, result TEXT,
      PRIMARY KEY (execution_id, place)
    );
    INSERT INTO baton_effect (execution_id, place, kind, result)
      SELECT parent_id, key, 'child', result FROM baton_child_result;
    DROP TABLE baton_child_result;

    ALTER TABLE baton_execution ADD COLUMN recovery TEXT;
    ALTER TABLE baton_execution ADD COLUMN losses INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE baton_execution ADD COLUMN is_released INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE baton_execution ADD COLUMN first_attempt BIGINT;
    UPDATE baton_execution SET first_attempt = (
      WITH RECURSIVE earlier (id) AS (
        SELECT baton_execution.parent_id
        UNION ALL
        SELECT e.parent_id FROM baton_execution AS e JOIN earlier ON e.id = earlier.id AND e.relation = 'retry'
      )
      SELECT min(id) FROM earlier
    ) WHERE parent_id IS NOT NULL AND relation = 'retry';
    CREATE INDEX baton_execution_by_first_attempt ON baton_execution (first_attempt) WHERE first_attempt IS NOT NULL;
    CREATE INDEX baton_execution_queued ON baton_execution (workflow_id, is_released, priority, id) WHERE status = 'new';
    CREATE TABLE baton_loss (
      execution_id BIGINT NOT NULL, number INTEGER NOT NULL, at BIGINT NOT NULL, cause TEXT NOT NULL,
      in_doubt TEXT NOT NULL, PRIMARY KEY (execution_id, number)
    );
    CREATE TABLE baton_policy (
      workflow_id TEXT PRIMARY KEY, concurrency INTEGER, rate_count INTEGER, rate_ms BIGINT, recovery TEXT, releases TEXT
    )`,
  ({serial, bytes}) => `
    CREATE TABLE baton_memory (
      id ${serial}, kind TEXT NOT NULL, digest TEXT, label TEXT NOT NULL, workflow_id TEXT, used_at BIGINT NOT NULL,
      dimensions INTEGER NOT NULL, next_position BIGINT NOT NULL DEFAULT 0, bytes BIGINT NOT NULL DEFAULT 0,
      UNIQUE (kind, digest)
    );
    CREATE INDEX baton_memory_by_use ON baton_memory (kind, used_at, bytes) WHERE digest IS NOT NULL;
    CREATE INDEX baton_memory_by_workflow ON baton_memory (workflow_id);
    CREATE INDEX baton_memory_dropped ON baton_memory (id) WHERE digest IS NULL;
    CREATE TABLE baton_memory_entry (
      memory_id BIGINT NOT NULL, position BIGINT NOT NULL, bytes INTEGER NOT NULL, vector ${bytes},
      content TEXT NOT NULL, PRIMARY KEY (memory_id, position)
    );

    CREATE TABLE baton_table (
      number ${serial}, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL UNIQUE, folded_name TEXT NOT NULL,
      columns TEXT NOT NULL, last_slot INTEGER NOT NULL DEFAULT 0, last_row_id BIGINT NOT NULL DEFAULT 0,
      row_count BIGINT NOT NULL DEFAULT 0, bytes BIGINT NOT NULL DEFAULT 0,
      created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL
    );
    CREATE INDEX baton_table_by_name ON baton_table (folded_name)`,
  ({serial}) => `
    CREATE TABLE baton_api_key (
      name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, is_read_only INTEGER NOT NULL, created_at BIGINT NOT NULL
    );
    CREATE TABLE baton_sign_in (
      id TEXT PRIMARY KEY, state_digest TEXT NOT NULL UNIQUE, credential_id TEXT NOT NULL, redirect_url TEXT NOT NULL,
      verifier TEXT, expires_at BIGINT NOT NULL, status TEXT NOT NULL, message TEXT
    );

    CREATE TABLE baton_publication (
      workflow_id TEXT NOT NULL, number INTEGER NOT NULL, version_id TEXT NOT NULL, at BIGINT NOT NULL,
      cause TEXT NOT NULL, message TEXT, PRIMARY KEY (workflow_id, number)
    );
    CREATE INDEX baton_publication_by_version ON baton_publication (version_id);
    INSERT INTO baton_publication (workflow_id, number, version_id, at, cause)
      SELECT id, 1, active_version_id, coalesce(published_at, updated_at), 'publish' FROM baton_workflow
      WHERE active_version_id IS NOT NULL;
    CREATE TABLE baton_failure (execution_id BIGINT PRIMARY KEY, node TEXT, message TEXT NOT NULL);
    CREATE TABLE baton_custom_data (
      execution_id BIGINT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (execution_id, key)
    );
    CREATE INDEX baton_custom_data_by_value ON baton_custom_data (key, value, execution_id);
    CREATE TABLE baton_tally (
      id ${serial}, workflow_id TEXT NOT NULL, level INTEGER NOT NULL, starts_at BIGINT NOT NULL,
      ends_at BIGINT NOT NULL, tally TEXT NOT NULL
    );
    CREATE INDEX baton_tally_by_level ON baton_tally (level, ends_at);
    UPDATE baton_execution SET retry_success_id = resolved.success_id FROM (
      SELECT coalesce(first_attempt, id) AS first_id, max(coalesce(retry_success_id, id)) AS success_id
      FROM baton_execution WHERE retry_success_id IS NOT NULL OR (status = 'success' AND first_attempt IS NOT NULL)
      GROUP BY coalesce(first_attempt, id)
    ) AS resolved
    WHERE status <> 'success' AND coalesce(first_attempt, id) = resolved.first_id;

    ALTER TABLE baton_state ADD COLUMN retrying_since BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE baton_state ADD COLUMN retrying_at BIGINT NOT NULL DEFAULT 0;

    CREATE TABLE baton_source (workflow_id TEXT PRIMARY KEY, file TEXT NOT NULL)`,
]

export const SCHEMA_VERSION = MIGRATIONS.length

/** 0 for a database that baton has never written to. */
export function* schemaVersion(settings: DatabaseSettings): Query<number> {
  const exists = yield* row(
    settings.type === 'sqlite'
      ? `SELECT 1 FROM sqlite_master WHERE name = 'baton_schema'`
      : `SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = lower('baton_schema')`,
  )
  const version = exists ? ((yield* row<{version: number}>('SELECT version FROM baton_schema'))?.version ?? 0) : 0
  if (version > SCHEMA_VERSION) {
    const message = `The database has schema ${version}, from a newer baton; this one knows schema ${SCHEMA_VERSION}.`
    throw new BatonError('usage', 'newer-schema', message)
  }
  return version
}

/** Run it in a transaction of its own. Processes that boot together take turns under the database's lock. */
export function* migrate(settings: DatabaseSettings): Query<void> {
  if (settings.type === 'postgresdb') {
    yield* row(`SELECT pg_advisory_xact_lock(hashtext('baton_schema'))`)
    if (!(yield* row('SELECT 1 FROM pg_namespace WHERE nspname = ?', settings.schema))) {
      yield* change(`CREATE SCHEMA "${settings.schema.replaceAll('"', '""')}"`)
    }
  }
  const version = yield* schemaVersion(settings)
  if (version === 0) {
    yield* change('CREATE TABLE baton_schema (version INTEGER NOT NULL)')
    yield* change('INSERT INTO baton_schema (version) VALUES (0)')
  }
  for (const migration of MIGRATIONS.slice(version)) {
    for (const statement of migration(TYPES[settings.type]).split(';')) yield* change(statement)
  }
  if (version > 0 && version < 4) yield* backfillExecutions()
  yield* change('UPDATE baton_schema SET version = ?', SCHEMA_VERSION)
}
