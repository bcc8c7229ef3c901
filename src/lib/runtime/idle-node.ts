import type {Credentials, Files} from '../engine/host.js'
import {resolveRawParameters} from '../engine/parameters.js'
import type {PlannedNode} from '../engine/plan.js'
import {byName} from '../engine/run-object.js'
import type {TriggerContext} from '../engine/trigger.js'
import {evaluateTemplates} from '../expressions/evaluate.js'
import type {Scope} from '../expressions/scope.js'
import {compileTemplate, isExpression} from '../expressions/template.js'
import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, RunData} from '../workflow/items.js'
import {EvaluatedCredentials} from './credential-expressions.js'
import type {Version} from './deployment/versions.js'
import {Facts} from './execution/facts.js'
import type {Services} from './services.js'
import {HeldStaticData} from './static-data.js'

/** What a node sees of the waiting execution that it may resume. */
export interface Earlier {
  readonly executionId: string
  readonly runData: RunData
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly source: Scope['source']
}

/** Evaluates the parameters of a node that is not running: a trigger, or a Wait that is being called. */
export class IdleNode implements TriggerContext {
  private held: HeldStaticData | undefined

  constructor(
    private readonly planned: PlannedNode,
    private readonly version: Version,
    private readonly services: Services,
    private readonly earlier?: Earlier,
  ) {}

  get node(): WorkflowNode {
    return this.planned.node
  }

  get credentials(): Credentials {
    return new EvaluatedCredentials(this.services.credentials, this.services.sandbox, () => this.scope)
  }

  get files(): Files {
    return this.services.files
  }

  get scope(): Scope {
    return this.scopeWith(undefined)
  }

  get heldStaticData(): HeldStaticData {
    this.held ??= new HeldStaticData(this.version.workflowId, this.services.database)
    return this.held
  }

  staticData(): Promise<JsonObject> {
    return this.heldStaticData.load()
  }

  saveStaticData(): Promise<void> {
    return this.heldStaticData.save()
  }

  get timezone(): string {
    return this.facts().timezone
  }

  parameters(json?: JsonObject): MaybePromise<JsonObject> {
    const {planned} = this
    if (planned.rawParameters.templates.length === 0) return planned.node.parameters
    return resolveRawParameters(planned, this.scopeWith(json), this.services.sandbox)
  }

  async evaluate(text: string, json: JsonObject): Promise<unknown> {
    if (!isExpression(text)) return text
    const options = {sandbox: this.services.sandbox, from: 0, count: 1}
    return (await evaluateTemplates([compileTemplate(text)], this.scopeWith(json), options)).get(0, 0)
  }

  private facts(): Facts {
    return new Facts(this.earlier?.executionId ?? '', 'trigger', this.version, this.services)
  }

  private scopeWith(json: JsonObject | undefined): Scope {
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
