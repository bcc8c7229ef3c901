import {resolveRawParameters} from '../engine/parameters.js'
import type {PlannedNode} from '../engine/plan.js'
import {byName} from '../engine/run-object.js'
import {evaluateTemplates} from '../expressions/evaluate.js'
import type {Scope} from '../expressions/scope.js'
import {compileTemplate, isExpression} from '../expressions/template.js'
import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {Item, RunData} from '../workflow/items.js'
import type {Version} from './deployment/versions.js'
import {Facts} from './execution/facts.js'
import type {Services} from './services.js'

/** What a node sees of the waiting execution that it may resume. */
export interface Earlier {
  readonly executionId: string
  readonly runData: RunData
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly source: Scope['source']
}

/** Evaluates the parameters of a node that is not running: a trigger, or a Wait that is being called. */
export class IdleNode {
  constructor(
    private readonly planned: PlannedNode,
    private readonly version: Version,
    private readonly services: Services,
    private readonly earlier?: Earlier,
  ) {}

  get timezone(): string {
    return this.facts().timezone
  }

  parameters(json?: JsonObject): MaybePromise<JsonObject> {
    const {planned} = this
    if (planned.rawParameters.templates.length === 0) return planned.node.parameters
    return resolveRawParameters(planned, this.scope(json), this.services.sandbox)
  }

  async evaluate(text: string, json: JsonObject): Promise<unknown> {
    if (!isExpression(text)) return text
    const options = {sandbox: this.services.sandbox, from: 0, count: 1}
    return (await evaluateTemplates([compileTemplate(text)], this.scope(json), options)).get(0, 0)
  }

  private facts(): Facts {
    return new Facts(this.earlier?.executionId ?? '', 'trigger', this.version, this.services)
  }

  private scope(json: JsonObject | undefined): Scope {
    const {earlier} = this
    return {
      execution: this.facts(),
      workflow: this.version.definition,
      node: this.planned.node,
      runIndex: 0,
      inputs: json || !earlier ? [[{json: json ?? {}}]] : earlier.inputs,
      source: earlier?.source ?? [],
      runData: earlier?.runData ?? byName(),
      contextData: {},
      customData: {},
    }
  }
}
