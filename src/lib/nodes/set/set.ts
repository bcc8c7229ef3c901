import {z} from 'zod'
import {copyFields, type JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode, defineVersions} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {getField, lastStep, removeField, setField} from '../shared/fields.js'
import {anything, flag, listOf, names} from '../shared/parameters.js'
import {assignedFile, assignedValue, fieldIssues, fieldsAsAssignments} from './assignments.js'
import {jsonTemplate, jsonTemplateIssues, notAnObject, readJsonObject, splitJsonTemplate} from './json-template.js'
import {legacySet} from './legacy-set.js'

const MAX_DUPLICATES = 100_000
/** The editor's sample, which an export leaves out like any other default. */
const DEFAULT_JSON = {my_field_1: 'value', my_field_2: 1}

const parameters = z.object({
  mode: z.enum(['manual', 'raw']).default('manual'),
  assignments: z
    .object({
      assignments: listOf({
        name: anything(),
        type: z.string().optional(),
        value: z.unknown().optional(),
        template: jsonTemplate.optional(),
      }),
    })
    .prefault({}),
  jsonOutput: jsonTemplate.prefault({texts: [], values: []}),
  includeOtherFields: flag(false),
  include: z.enum(['all', 'none', 'selected', 'except']).default('all'),
  includeFields: names(),
  excludeFields: names(),
  duplicateItem: flag(false),
  duplicateCount: z.coerce.number().max(MAX_DUPLICATES).default(0),
  options: z
    .object({
      includeBinary: flag(false),
      stripBinary: flag(false),
      ignoreConversionErrors: flag(false),
      dotNotation: flag(true),
    })
    .prefault({}),
})

type Parameters = z.output<typeof parameters>

const editFields = defineNode({
  type: 'n8n-nodes-base.set',
  versions: [3, 3.1, 3.2, 3.3, 3.4, 3.5],
  isBrief: true,
  parameters,
  verbatim: ['jsonOutput.texts', 'assignments.assignments.template.texts'],
  issues({typeVersion, parameters: {mode, jsonOutput, fields}}) {
    if (mode === 'raw') return jsonTemplateIssues(jsonOutput)
    return typeVersion < 3.3 ? fieldIssues(fields) : []
  },
  translate({typeVersion, parameters: {fields, assignments, jsonOutput, ...rest}}) {
    const common = {...rest, includeOtherFields: typeVersion < 3.3 || rest.includeOtherFields}
    if (rest.mode === 'raw') return {...common, jsonOutput: splitJsonTemplate(jsonOutput ?? DEFAULT_JSON)}
    return {...common, assignments: typeVersion < 3.3 ? fieldsAsAssignments(fields) : assignments}
  },
  run(context) {
    const {node, scope} = context
    const isManualRun = scope.execution.mode === 'manual'
    const edited = mapItems(context, (item, index) => {
      const current = context.parameters.forItem(index)
      const made = editItem(item, index, current, node.typeVersion)
      // Duplicates are an aid to testing, and n8n makes none in production.
      return isManualRun && current.duplicateItem ? Array<Item>(current.duplicateCount + 1).fill(made) : made
    })
    return {outputs: [edited]}
  },
})

export const set = defineVersions(editFields, legacySet)

function editItem(item: Item, index: number, current: Parameters, version: number): Item {
  const {dotNotation, ignoreConversionErrors, includeBinary, stripBinary} = current.options
  const json = keptFields(item.json, current)
  const keepsFiles = version >= 3.4 ? current.includeOtherFields && !stripBinary : includeBinary
  let binary = keepsFiles ? item.binary : undefined
  if (current.mode === 'raw') {
    const fields = readJsonObject(current.jsonOutput, 'JSON Output', index)
    if (!fields) throw notAnObject('JSON Output', index, true)
    for (const name of Object.keys(fields)) setField(json, name, fields[name], dotNotation)
  } else {
    for (const assignment of current.assignments.assignments) {
      const name = String(assignment.name)
      if (assignment.type === 'binary') binary = {...binary, [name]: assignedFile(assignment, item, index)}
      else setField(json, name, assignedValue(assignment, index, version, ignoreConversionErrors), dotNotation)
    }
  }
  return binary ? {json, binary, pairedItem: item.pairedItem} : {json, pairedItem: item.pairedItem}
}

function keptFields(input: JsonObject, current: Parameters): JsonObject {
  if (!current.includeOtherFields || current.include === 'none') return {}
  const {dotNotation} = current.options
  if (current.include === 'selected') {
    const json: JsonObject = {}
    for (const name of current.includeFields) {
      setField(json, lastStep(name, dotNotation), getField(input, name, dotNotation), dotNotation)
    }
    return json
  }
  const json = copyFields(input)
  if (current.include === 'except') for (const name of current.excludeFields) removeField(json, name, dotNotation)
  return json
}
