import {resolveRawParameters} from '../../engine/parameters.js'
import type {PlannedNode} from '../../engine/plan.js'
import {byName} from '../../engine/run-object.js'
import type {TriggerContext} from '../../engine/trigger.js'
import {evaluateTemplates} from '../../expressions/evaluate.js'
import type {Scope} from '../../expressions/scope.js'
import {compileTemplate, isExpression} from '../../expressions/template.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import type {MaybePromise} from '../../support/async.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Secrets} from '../credentials/secrets.js'
import {HeldStaticData} from '../data/static-data.js'
import type {Earlier} from '../data/stored-runs/tasks.js'
import {type EnvironmentParts, NodeEnvironment} from '../execution/node-environment.js'
import type {Version} from '../workflows/versions.js'

/** A node that is asked something outside any run: a trigger, or a Wait that is being called. */
export class TriggerNode extends NodeEnvironment implements TriggerContext {
  private readonly earlier: Earlier | undefined
  private held: HeldStaticData | undefined

  constructor(
    private readonly planned: PlannedNode,
    protected readonly version: Version,
    parts: EnvironmentParts,
    {earlier, secrets}: {readonly earlier?: Earlier; readonly secrets?: Secrets} = {},
  ) {
    super(parts, {id: earlier?.executionId ?? '', mode: 'trigger', version}, secrets)
    this.earlier = earlier
  }

  get node(): WorkflowNode {
    return this.planned.node
  }

  /** What this node has thrown, without the secrets that it was given. */
  masked(thrown: unknown): unknown {
    return thrown instanceof Error ? this.secrets.maskError(thrown) : thrown
  }

  get scope(): Scope {
    return this.scopeWith(undefined)
  }

  staticData(): Promise<JsonObject> {
    this.held ??= new HeldStaticData(this.version.workflowId, this.parts.database)
    return this.held.load()
  }

  /** For the execution that this node starts to commit. */
  takeStaticChange(): StaticChange | undefined {
    return this.held?.takeChange()
  }

  async saveStaticData(): Promise<void> {
    await this.held?.save()
  }

  get timezone(): string {
    return this.execution.timezone
  }

  parameters(json?: JsonObject): MaybePromise<JsonObject> {
    const {planned} = this
    if (planned.rawParameters.templates.length === 0) return planned.node.parameters
    return resolveRawParameters(planned, this.scopeWith(json), this.sandbox)
  }

  async evaluate(text: string, json: JsonObject): Promise<unknown> {
    if (!isExpression(text)) return text
    const options = {sandbox: this.sandbox, from: 0, count: 1}
    return (await evaluateTemplates([compileTemplate(text)], this.scopeWith(json), options)).get(0, 0)
  }

  protected async scopeFor(fields: JsonObject): Promise<Scope> {
    return this.scopeWith(undefined, await this.earlier?.seenBy?.(fields))
  }

  private scopeWith(json: JsonObject | undefined, earlier = this.earlier): Scope {
    return {
      execution: this.execution,
      workflow: this.version.definition,
      node: this.planned.node,
      runIndex: 0,
      inputs: json || !earlier ? [[{json: json ?? {}}]] : earlier.inputs,
      source: earlier?.source ?? [],
      runData: byName(earlier?.runData),
      contextData: {},
      customData: {},
    }
  }
}
