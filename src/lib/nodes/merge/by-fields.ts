import {NodeOperationError} from '../../engine/errors.js'
import type {Item} from '../../workflow/items.js'
import {getField} from '../shared/fields.js'
import {combine, withSuffix, withSuffixes} from './combine.js'
import {type Matches, matchItems} from './match.js'
import type {MergeParameters} from './parameters.js'

type Items = readonly Item[]

/** Joins two inputs on fields that match. */
export function mergeByFields(first: Items, second: Items, parameters: MergeParameters, version: number): Items[] {
  const [leftFields, rightFields] = fieldsToMatch(parameters)
  const dotNotation = !parameters.options.disableDotNotation
  if (version === 2) {
    requireFields(first, leftFields, dotNotation, 1)
    requireFields(second, rightFields, dotNotation, 2)
  }
  if (first.length === 0 || second.length === 0) {
    const items = withoutPartner(first, second, parameters)
    // From version 3, a join that can have no result records no output, not an empty one.
    return version >= 3 && items.length === 0 && parameters.joinMode !== 'keepNonMatches' ? [] : [items]
  }
  const isFuzzy = parameters.options.fuzzyCompare
  const firstOnly = takesFirstMatchOnly(parameters)
  return [join(matchItems(first, second, {leftFields, rightFields, dotNotation, isFuzzy, firstOnly}), parameters)]
}

function join(matches: Matches, parameters: MergeParameters): Items {
  const {pairs, unmatchedLeft, matchedRight, unmatchedRight} = matches
  const {joinMode, outputDataFrom} = parameters
  if (joinMode === 'keepMatches') {
    if (outputDataFrom === 'both') return joinPairs(matches, parameters)
    return outputDataFrom === 'input1' ? pairs.map(({left}) => left) : matchedRight
  }
  if (joinMode === 'keepNonMatches') {
    if (outputDataFrom !== 'both') return outputDataFrom === 'input1' ? unmatchedLeft : unmatchedRight
    return [...withSource(unmatchedLeft, 'input1'), ...withSource(unmatchedRight, 'input2')]
  }
  const addsSuffix = parameters.options.clashHandling.values.resolveClash === 'addSuffix'
  const unmatched = [
    joinMode === 'enrichInput2' ? [] : unmatchedLeft,
    joinMode === 'enrichInput1' ? [] : unmatchedRight,
  ]
  return [...joinPairs(matches, parameters), ...(addsSuffix ? unmatched.map(withSuffixes) : unmatched).flat()]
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
  const leftWins = clash.resolveClash ? clash.resolveClash === 'preferInput1' : joinMode === 'enrichInput2'
  return pairs.flatMap(({left, rights}) =>
    rights.map((right) => {
      if (clash.resolveClash === 'addSuffix') return combine([withSuffix(left, 0), withSuffix(right, 1)], clash)
      return combine(leftWins ? [right, left] : [left, right], clash)
    }),
  )
}

function withSource(items: Items, source: string): Item[] {
  return items.map((item) => ({...item, json: {...item.json, _source: source}}))
}
