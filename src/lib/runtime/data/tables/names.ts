import {type NewColumn, SYSTEM_COLUMNS} from '../../../engine/tables.js'
import {BatonError, type Refusal} from '../../../support/errors.js'
import {invalid, quoted} from './cells.js'

const MAX_NAME_LENGTH = 128
const COLUMN_NAME = /^[A-Za-z]\w{0,62}$/
const RESERVED = [...SYSTEM_COLUMNS, 'dryRunState']

export function tableName(given: string): string {
  const name = given.trim()
  if (name && name.length <= MAX_NAME_LENGTH && !name.includes('\0')) return name
  throw invalid(`A data table's name must have from 1 to ${MAX_NAME_LENGTH} characters.`)
}

/** `clash` is how a name that is taken is refused. */
export function assertColumnName(name: string, others: readonly NewColumn[], clash: Refusal): void {
  if (!COLUMN_NAME.test(name)) {
    throw invalid(
      `${quoted(name)} cannot name a column: use up to 63 ASCII letters, digits and underscores, starting with a letter.`,
    )
  }
  const isSame = (other: string): boolean => other.toLowerCase() === name.toLowerCase()
  if (RESERVED.some(isSame)) throw new BatonError(clash, 'column-exists', `The column name "${name}" is reserved.`)
  const taken = others.find((other) => isSame(other.name))
  if (taken) throw new BatonError(clash, 'column-exists', `The table already has a column "${taken.name}".`)
}
