import {NodeOperationError} from '../../engine/errors.js'
import {isInvalid, type Query, type Result} from './connection.js'
import {isHarmless, literal} from './literals.js'
import {sql, verbatim} from './sql.js'
import {type Filling, fill, type Respell} from './statement.js'
import {firstStatement, isBlank, type Token, tokensOf} from './tokens.js'
import {asJson, byKey, dependsOnType, type SqlType, spell, typesOf} from './writing.js'

/** How to write the values that can be written in more than one way. */
interface Spelling {
  /** Whether numbers and booleans are quoted, so that `name = $1` takes 42 for a text column. */
  readonly quotesNumbers: boolean
  /** The type that each list, or object like one that was read, is wanted as. Without one, a list is an array. */
  readonly types: readonly (SqlType | undefined)[]
}

const PLAIN: Spelling = {quotesNumbers: false, types: []}

/** Runs the queries that an author wrote, with their parameters as literals. Make one for each node run, since tables change. */
export class AuthorQueries {
  private readonly spellings = new Map<string, Spelling>()

  constructor(private readonly keepsQuoted = false) {}

  /** A query's statements succeed or fail together. */
  async run(text: string, given: readonly unknown[], query: Query): Promise<Result[]> {
    const values = given.map(asJson)
    const fillingNow = (): Filling => ({
      values,
      keepsQuoted: this.keepsQuoted,
      hasBackslashEscapes: query.client.hasBackslashEscapes,
    })
    // Without parameters, the one thing to look for is a placeholder that an interval would swallow.
    if (values.length === 0 && !(/\$\d/.test(text) && /interval/i.test(text))) return query(verbatim(text))
    const tokens = [...tokensOf(text, query.client.hasBackslashEscapes)]
    if (values.length === 0) return query(verbatim(fill(tokens, fillingNow())))

    // One at a time, since a statement can make a table that the next uses, or change how strings are read.
    const runEach = async (): Promise<Result[]> => {
      const results: Result[] = []
      for (let rest = text; rest; ) {
        const statement = firstStatement(rest, query.client.hasBackslashEscapes)
        rest = rest.slice(textOf(statement).length)
        if (!statement.every(isBlank)) results.push(...(await this.runStatement(statement, fillingNow(), query)))
      }
      return results
    }
    const end = tokens.findIndex(({text}) => text === ';')
    return end === -1 || tokens.slice(end).every(isBlank) ? runEach() : query.atomically(runEach)
  }

  private async runStatement(tokens: readonly Token[], filling: Filling, query: Query): Promise<Result[]> {
    const run = (spelling: Spelling): Promise<Result[]> => query(verbatim(spelled(tokens, filling, spelling)))
    const used = tokens.flatMap((token) =>
      token.kind === 'placeholder' && !token.filter ? [filling.values[token.position - 1] ?? null] : [],
    )
    const hasLists = used.some(dependsOnType)
    if (!hasLists && !used.some(isHarmless)) return run(PLAIN)
    if (hasLists || query.client.isInTransaction) return run(await this.spellingOf(tokens, filling, query))
    // Numbers nearly always fit as they are, and outside a transaction it costs nothing to try.
    return run(PLAIN).catch(async (error: Error) => {
      const spelling = isInvalid(error.cause) ? await this.spellingOf(tokens, filling, query) : PLAIN
      if (!spelling.quotesNumbers) throw error
      return run(spelling)
    })
  }

  private async spellingOf(tokens: readonly Token[], filling: Filling, query: Query): Promise<Spelling> {
    const key = fill(tokens, filling, (value) =>
      dependsOnType(value) ? '?' : `?${value === null ? '' : typeof value}`,
    )
    const spelling = this.spellings.get(key) ?? (await findSpelling(tokens, filling, query))
    this.spellings.set(key, spelling)
    return spelling
  }
}

const textOf = (tokens: readonly Token[]): string => tokens.map(({text}) => text).join('')

/** Asks PostgreSQL which spelling it accepts, and what it wants where the lists stand. */
async function findSpelling(tokens: readonly Token[], filling: Filling, query: Query): Promise<Spelling> {
  const byCast = typesByCast(tokens, filling)
  for (const quotesNumbers of [false, true]) {
    let count = 0
    const open = write(tokens, filling, quotesNumbers, () => `$${++count}`)
    const ids = await query.describe(open)
    if (ids) return {quotesNumbers, types: await lookUp(ids, query)}
    // Some places take any array, and so give it no type: `unnest($1)`.
    const untyped = {quotesNumbers, types: byCast}
    if (count > 0 && (await query.describe(spelled(tokens, filling, untyped)))) return untyped
  }
  return {quotesNumbers: false, types: byCast}
}

async function lookUp(ids: readonly number[], query: Query): Promise<Spelling['types']> {
  if (ids.length === 0) return []
  const [result] = await query(typesOf(sql`SELECT id, id FROM unnest(${ids}::oid[]) AS id`))
  const types = byKey(result?.rows)
  return ids.map((id) => types.get(id))
}

/** What is left to go by when PostgreSQL cannot say: `$1::jsonb`. */
function typesByCast(tokens: readonly Token[], {values}: Filling): Spelling['types'] {
  return tokens.flatMap((token, index) => {
    if (token.kind !== 'placeholder' || token.filter || !dependsOnType(values[token.position - 1] ?? null)) return []
    const isJson = /^\s*(::|as\s)\s*jsonb?\b(?!\s*\[)/i.test(textOf(tokens.slice(index + 1, index + 8)))
    return [isJson ? {printer: 'json_out', isArray: false} : undefined]
  })
}

function spelled(tokens: readonly Token[], filling: Filling, {quotesNumbers, types}: Spelling): string {
  let index = 0
  return write(tokens, filling, quotesNumbers, (value, placeholder) => {
    const type = types[index++]
    return type && literal(spell(value, type), '', placeholder)
  })
}

function write(tokens: readonly Token[], filling: Filling, quotesNumbers: boolean, writeList: Respell): string {
  const text = fill(tokens, filling, (value, placeholder) => {
    if (dependsOnType(value)) return writeList(value, placeholder)
    return quotesNumbers && isHarmless(value) ? literal(`${value}`, '', placeholder) : undefined
  })
  if (!text.includes('\0')) return text
  throw new NodeOperationError('A query parameter holds the character U+0000, which PostgreSQL cannot store')
}
