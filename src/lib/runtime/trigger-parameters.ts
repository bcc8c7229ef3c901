import {resolveRawParameters} from '../engine/parameters.js'
import type {PlannedNode} from '../engine/plan.js'
import {byName} from '../engine/run-object.js'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {ExecutionMode} from '../workflow/items.js'
import type {Version} from './deployment/versions.js'
import {Facts} from './execution/facts.js'
import type {Services} from './services.js'

/** A trigger's parameters before there is an execution. Its expressions see `json` as `$json`, and no other node. */
export function triggerParameters(
  planned: PlannedNode,
  version: Version,
  mode: ExecutionMode,
  json: JsonObject,
  services: Services,
): MaybePromise<JsonObject> {
  if (planned.rawParameters.templates.length === 0) return planned.node.parameters
  const scope: Scope = {
    execution: new Facts('', mode, version, services),
    workflow: version.definition,
    node: planned.node,
    runIndex: 0,
    inputs: [[{json}]],
    source: [],
    runData: byName(),
    contextData: {},
    customData: {},
  }
  return resolveRawParameters(planned, scope, services.sandbox)
}
