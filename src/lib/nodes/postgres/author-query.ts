import {NodeOperationError} from '../../engine/errors.js'
import {asText} from '../http/payloads.js'
import type {Query, Result} from './connection.js'
import {identifier, joined, type Sql, sql, verbatim} from './sql.js'

/** Quoted text and comments are matched so that what they hold is not taken for a placeholder or a statement's end. */
const TOKEN = new RegExp(
  [
    /[eE]'(?:[^'\\]|\\.|'')*'?|'[^']*'?|"[^"]*"?|--[^\n]*|\/\*.*?(?:\*\/|$)/,
    /(?<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?:\k<tag>|$)/,
    /\$(?<position>\d+)(?<filter>:(?:name|alias|csv|list|json|raw|value)\b)?/,
    /[\w$]+|./,
  ]
    .map(({source}) => source)
    .join('|'),
  'gs',
)

/** The highest `$n` in a query. */
export function countPlaceholders(text: string): number {
  return [...text.matchAll(TOKEN)].reduce((most, {groups}) => Math.max(most, Number(groups?.position ?? 0)), 0)
}

/** Runs an author's query with its `$1`, `$2` … bound. Its statements succeed or fail together. */
export async function runAuthorQuery(text: string, values: readonly unknown[], query: Query): Promise<Result[]> {
  const statements = statementsOf(text, values)
  const run = async (): Promise<Result[]> => {
    const results: Result[] = []
    for (const statement of statements) results.push(...(await query(statement)))
    return results
  }
  return statements.length > 1 ? query.atomically(run) : run()
}

/** PostgreSQL takes parameters for one statement at a time, so a query that has them is split. */
function statementsOf(query: string, values: readonly unknown[]): Sql[] {
  if (values.length === 0) return [verbatim(query)]
  const statements: Sql[][] = [[]]
  for (const {0: token, groups: {position, filter} = {}} of query.matchAll(TOKEN)) {
    if (Number(position) > values.length) {
      throw new NodeOperationError(`The query uses $${position}, but has only ${values.length} parameters`)
    }
    if (token === ';') statements.push([])
    else statements.at(-1)?.push(position ? placed(values[Number(position) - 1], filter) : verbatim(token))
  }
  return statements.map((pieces) => joined(pieces, '')).filter((statement) => statement.toQuery().text.trim())
}

function placed(value: unknown, filter: string | undefined): Sql {
  switch (filter) {
    case undefined:
      return typed(value)
    case ':name':
    case ':alias':
      return joined([value].flat().map((name) => (name === '*' ? verbatim('*') : identifier(`${name}`))))
    case ':csv':
    case ':list':
      return joined([value].flat().map(typed))
    case ':json':
      return sql`${JSON.stringify(value)}`
    default:
      throw new NodeOperationError(`The filter ${filter} would put a value into the query's text`, {
        description: 'Use the placeholder without it, or with :name for an identifier.',
      })
  }
}

/** Gives a parameter the type that the same value would have as a literal. */
function typed(value: unknown): Sql {
  if (value === null || value === undefined) return verbatim('NULL')
  if (typeof value === 'boolean') return sql`${value}::boolean`
  if (typeof value === 'object') return sql`${asText(value)}`
  if (typeof value !== 'number') return sql`${value}`
  if (!Number.isSafeInteger(value)) return sql`${value}::numeric`
  return Math.abs(value) < 2 ** 31 ? sql`${value}::integer` : sql`${value}::bigint`
}
