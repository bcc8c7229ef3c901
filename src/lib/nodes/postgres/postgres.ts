import type {NodeType} from '../../engine/node-type.js'
import {isJsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode, defineVersions} from '../define-node.js'
import {missing} from '../shared/parameters.js'
import {runBatch} from './batch.js'
import type {Result} from './connection.js'
import {legacyParameters, runLegacy} from './legacy-postgres.js'
import {workOf} from './operations.js'
import {asTemplate, parameters, translate} from './parameters.js'

const type = 'n8n-nodes-base.postgres'

function issues(node: WorkflowNode): string[] {
  const {operation, table} = node.parameters
  if (operation === 'executeQuery') return missing(node, 'query')
  return missing({...node, parameters: {table: isJsonObject(table) ? table.value : table}}, 'table')
}

export const postgres: NodeType = defineVersions(
  defineNode({
    type,
    versions: [2, 2.1, 2.2, 2.3, 2.4, 2.5, 2.6, 2.7],
    parameters,
    translate,
    isBrief: true,
    issues,
    run(context) {
      const {operation, options} = context.parameters.forItem(0)
      const {queryBatching, largeNumbersOutput, connectionTimeout, delayClosingIdleConnection} = options
      const confirms = (results: readonly Result[]): boolean =>
        context.node.typeVersion < 2.3
          ? operation !== 'select'
          : results.some(({command}) => command && command !== 'SELECT')
      const batch = {queryBatching, largeNumbersOutput, connectionTimeout, delayClosingIdleConnection, confirms}
      return runBatch(
        context,
        {...batch, operation, keepsDatesAsText: context.node.typeVersion >= 2.7},
        workOf(context),
      )
    },
  }),
  defineNode({
    type,
    versions: [1],
    parameters: legacyParameters,
    translate: ({parameters}) => ({...parameters, query: asTemplate(parameters.query)}),
    issues,
    run: runLegacy,
  }),
)
