import {randomUUID} from 'node:crypto'
import {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import type {Files, History} from '../../engine/host.js'
import {type ColumnType, type NewColumn, SYSTEM_COLUMNS, type Tables} from '../../engine/tables.js'
import type {Workbench} from '../../roles/workbench.js'
import {BinaryFiles} from '../../runtime/data/files.js'
import type {Database} from '../../store/database.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {CaseFault} from '../fault.js'
import type {Items} from '../types.js'

/** Files that last as long as one case. `onMissing` is told of one that only an instance has. */
export function filesInMemory(onMissing: () => never): Files {
  const contents = new Map<string, Buffer>()
  return new BinaryFiles({
    async write(content) {
      const id = randomUUID()
      contents.set(id, await buffer(Readable.from(content)))
      return id
    },
    stream: (id) => Readable.from([contents.get(id) ?? onMissing()], {objectMode: false}),
  })
}

/** The tables and the history of one case, in a database that is made only if they are used. */
export class ScratchStore {
  private database: Promise<Database> | undefined
  private filled: Promise<Tables> | undefined

  constructor(
    private readonly bench: Workbench,
    private readonly clock: Clock,
    private readonly rowsByTable: Readonly<Record<string, Items>> = {},
  ) {}

  historyOf(workflowId: string): History {
    const history = async (): Promise<History> =>
      (await import('../../runtime/data/history.js')).historyOf(workflowId, await this.open())
    return {
      add: async (...args) => (await history()).add(...args),
      advance: async (...args) => (await history()).advance(...args),
      clear: async (...args) => (await history()).clear(...args),
    }
  }

  /** `nodes` are those that may use the tables. What they remember of the columns tells those of an empty one. */
  tables(nodes: readonly WorkflowNode[]): Promise<Tables> {
    this.filled ??= this.fill(nodes)
    return this.filled
  }

  /** The rows of the given tables as they are now. */
  async rows(): Promise<Record<string, JsonObject[]>> {
    const tables = await this.filled
    const rows = Object.keys(this.rowsByTable).map(async (name) => [
      name,
      await tables?.rows({name}, {}).catch(() => []),
    ])
    return Object.fromEntries(await Promise.all(rows))
  }

  async close(): Promise<void> {
    await (await this.database)?.close()
  }

  private open(): Promise<Database> {
    this.database ??= this.bench.openScratchDatabase()
    return this.database
  }

  private async fill(nodes: readonly WorkflowNode[]): Promise<Tables> {
    const {StoredTables} = await import('../../runtime/data/tables/stored-tables.js')
    const tables = new StoredTables({settings: this.bench.settings, database: await this.open(), clock: this.clock})
    for (const [name, rows] of Object.entries(this.rowsByTable)) {
      try {
        await tables.create(name, columnsOf(name, rows, nodes))
        if (rows.length > 0) await tables.insert({name}, rows)
      } catch (error) {
        throw new CaseFault('invalid-test', `The table "${name}": ${messageOf(error)}`, {path: ['tables', name]})
      }
    }
    return tables
  }
}

const REMEMBERED_TYPES: Readonly<Record<string, ColumnType>> = {number: 'number', boolean: 'boolean', dateTime: 'date'}

function columnsOf(table: string, rows: Items, nodes: readonly WorkflowNode[]): NewColumn[] {
  const types = new Map<string, ColumnType | undefined>()
  const note = (name: string, type: ColumnType | undefined): unknown => types.set(name, types.get(name) ?? type)
  const using = nodes.map(({parameters}) => parameters).filter(({dataTableId}) => namesOf(dataTableId).includes(table))
  const mappings = using.map(({columns}) => columns).filter(isJsonObject)
  for (const {id, type} of mappings.flatMap(({schema}) => schema).filter(isJsonObject)) {
    note(`${id}`, REMEMBERED_TYPES[`${type}`] ?? 'string')
  }
  for (const row of rows) for (const [name, cell] of Object.entries(row)) note(name, typeOf(cell))
  for (const {value} of mappings) for (const name of Object.keys(value ?? {})) note(name, undefined)
  return [...types].flatMap(([name, type = 'string']) => (SYSTEM_COLUMNS.includes(name) ? [] : {name, type}))
}

function namesOf(locator: Json | undefined): unknown[] {
  return isJsonObject(locator) ? [locator.value, locator.cachedResultName] : []
}

function typeOf(cell: Json | undefined): ColumnType | undefined {
  const type = typeof cell
  return type === 'string' || type === 'number' || type === 'boolean' ? type : undefined
}
