import {NodeOperationError} from '../../engine/errors.js'
import type {Item} from '../../workflow/items.js'
import {getField} from '../shared/fields.js'
import {combine, withSuffix} from './combine.js'
import {type Matches, matchItems} from './match.js'
import type {MergeParameters} from './parameters.js'

type Items = readonly Item[]

/** Joins two inputs on fields that match. */
export function mergeByFields(first: Items, second: Items, parameters: MergeParameters, version: number): Items {
  const {joinMode, outputDataFrom, options} = parameters
  const [leftFields, rightFields] = fieldsToMatch(parameters)
  const dotNotation = !options.disableDotNotation
  if (version === 2) {
    requireFields(first, leftFields, dotNotation, 1)
    requireFields(second, rightFields, dotNotation, 2)
  }
  if (version > 2 && (first.length === 0 || second.length === 0)) return withoutPartner(first, second, parameters)

  const rules = {dotNotation, isFuzzy: options.fuzzyCompare, firstOnly: takesFirstMatchOnly(parameters)}
  const matches =
    joinMode === 'enrichInput2'
      ? matchItems(second, first, {...rules, leftFields: rightFields, rightFields: leftFields})
      : matchItems(first, second, {...rules, leftFields, rightFields})
  const {pairs, unmatchedLeft, matchedRight, unmatchedRight} = matches

  if (joinMode === 'keepMatches') {
    if (outputDataFrom === 'both') return joinPairs(matches, parameters)
    return outputDataFrom === 'input1' ? pairs.map(({left}) => left) : matchedRight
  }
  if (joinMode === 'keepNonMatches') {
    if (outputDataFrom !== 'both') return outputDataFrom === 'input1' ? unmatchedLeft : unmatchedRight
    return [...withSource(unmatchedLeft, 'input1'), ...withSource(unmatchedRight, 'input2')]
  }
  if (joinMode === 'keepEverything') return [...joinPairs(matches, parameters), ...unmatchedLeft, ...unmatchedRight]
  const addsSuffix = options.clashHandling.values.resolveClash === 'addSuffix'
  const input = joinMode === 'enrichInput1' ? 0 : 1
  return [
    ...joinPairs(matches, parameters),
    ...unmatchedLeft.map((item) => (addsSuffix ? withSuffix(item, input) : item)),
  ]
}

function fieldsToMatch({advanced, fieldsToMatchString, mergeByFields}: MergeParameters): [string[], string[]] {
  const same = fieldsToMatchString.split(',').map((field) => field.trim())
  const left = advanced ? mergeByFields.values.map(({field1}) => field1) : same
  const right = advanced ? mergeByFields.values.map(({field2}) => field2) : same
  if (left.length > 0 && !left.includes('') && !right.includes('')) return [left, right]
  throw new NodeOperationError('Name the fields to match in both inputs', {
    parameter: advanced ? 'mergeByFields' : 'fieldsToMatchString',
  })
}

function requireFields(items: Items, fields: readonly string[], dotNotation: boolean, input: number): void {
  if (items.length === 0 || (items.length === 1 && Object.keys(items[0]?.json ?? {}).length === 0)) return
  const absent = fields.find((field) => items.every(({json}) => getField(json, field, dotNotation) === undefined))
  if (absent !== undefined) throw new NodeOperationError(`No item of input ${input} has the field '${absent}'`)
}

/** The option is hidden where it makes no sense, and then counts for nothing. */
function takesFirstMatchOnly({joinMode, outputDataFrom, options}: MergeParameters): boolean {
  const isShown = joinMode === 'keepMatches' ? outputDataFrom === 'both' : joinMode !== 'keepNonMatches'
  return isShown && options.multipleMatches === 'first'
}

function withoutPartner(first: Items, second: Items, {joinMode, outputDataFrom}: MergeParameters): Items {
  if (joinMode === 'keepMatches') return []
  if (joinMode === 'enrichInput1' || (joinMode === 'keepNonMatches' && outputDataFrom === 'input1')) return first
  if (joinMode === 'enrichInput2' || (joinMode === 'keepNonMatches' && outputDataFrom === 'input2')) return second
  return [...first, ...second]
}

function joinPairs({pairs}: Matches, {joinMode, options}: MergeParameters): Item[] {
  const clash = options.clashHandling.values
  const leftInput = joinMode === 'enrichInput2' ? 1 : 0
  const leftWins =
    clash.resolveClash === `preferInput${leftInput + 1}` || (leftInput === 1 && clash.resolveClash === 'preferLast')
  const join = (left: Item, right: Item): Item => {
    if (clash.resolveClash === 'addSuffix') return combine([withSuffix(left, 0), withSuffix(right, 1)], clash)
    return combine(leftWins ? [right, left] : [left, right], clash)
  }
  return pairs.flatMap(({left, rights}) => rights.map((right) => join(left, right)))
}

function withSource(items: Items, source: string): Item[] {
  return items.map((item) => ({...item, json: {...item.json, _source: source}}))
}
