import {z} from 'zod'
import type {Json, JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {anything, flag, listOf, text} from '../shared/parameters.js'
import {clashHandling} from './combine.js'

const numberInputs = z.coerce.number().int().min(2).max(10).default(2)

export const mergeParameters = z.object({
  mode: z.enum(['append', 'combine', 'combineBySql', 'chooseBranch']).default('append'),
  combineBy: z.enum(['combineByFields', 'combineByPosition', 'combineAll']).default('combineByFields'),
  advanced: flag(false),
  fieldsToMatchString: text(),
  mergeByFields: z.object({values: listOf({field1: text(), field2: text()})}).prefault({}),
  joinMode: z
    .enum(['keepMatches', 'keepNonMatches', 'keepEverything', 'enrichInput1', 'enrichInput2'])
    .default('keepMatches'),
  outputDataFrom: z.enum(['both', 'input1', 'input2']).default('both'),
  output: z.enum(['specifiedInput', 'empty']).default('specifiedInput'),
  useDataOfInput: z.coerce.number().default(1),
  query: text('SELECT * FROM input1 LEFT JOIN input2 ON input1.name = input2.id'),
  options: z
    .object({
      clashHandling,
      disableDotNotation: flag(false),
      fuzzyCompare: flag(false),
      includeUnpaired: flag(false),
      emptyQueryResult: z.enum(['success', 'empty']).default('empty'),
      queryParameters: anything(),
      multipleMatches: z.enum(['all', 'first']).default('all'),
    })
    .prefault({}),
})

export type MergeParameters = z.output<typeof mergeParameters>

const COMBINATIONS = new Map<Json | undefined, string>([
  ['mergeByFields', 'combineByFields'],
  ['mergeByPosition', 'combineByPosition'],
  ['multiplex', 'combineAll'],
])

/** Version 2 has version 3's modes, for two inputs and under other names. */
export function inLatestShape({typeVersion, parameters}: WorkflowNode): JsonObject {
  if (typeVersion >= 3) return parameters
  const {combinationMode, output} = parameters
  return {
    ...parameters,
    combineBy: COMBINATIONS.get(combinationMode) ?? combinationMode,
    advanced: true,
    output: output === 'empty' ? output : 'specifiedInput',
    useDataOfInput: output === 'input2' ? 2 : 1,
  }
}

export function countInputs({typeVersion, parameters}: WorkflowNode): number {
  const takesTwo = typeVersion < 3 || (parameters.mode === 'combine' && parameters.combineBy !== 'combineByPosition')
  return takesTwo ? 2 : (numberInputs.safeParse(parameters.numberInputs).data ?? 2)
}
