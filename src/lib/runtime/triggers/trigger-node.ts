import type {Credentials, Files} from '../../engine/host.js'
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
import {EvaluatedCredentials} from '../credentials/expressions.js'
import {Secrets} from '../credentials/secrets.js'
import {HeldStaticData} from '../data/static-data.js'
import type {Earlier} from '../data/stored-runs/tasks.js'
import {Facts} from '../execution/facts.js'
import type {Services} from '../services.js'
import type {Version} from '../workflows/versions.js'

/** Evaluates the parameters of a node that is not running: a trigger, or a Wait that is being called. */
export class TriggerNode implements TriggerContext {
  private held: HeldStaticData | undefined

  constructor(
    private readonly planned: PlannedNode,
    private readonly version: Version,
    private readonly services: Services,
    private readonly earlier?: Earlier,
    private secrets?: Secrets,
  ) {}

  get node(): WorkflowNode {
    return this.planned.node
  }

  get credentials(): Credentials {
    const {credentials, sandbox} = this.services
    this.secrets ??= new Secrets()
    const scopeFor = async (fields: JsonObject): Promise<Scope> =>
      this.scopeWith(undefined, await this.earlier?.seenBy?.(fields))
    return this.secrets.watch(new EvaluatedCredentials(credentials, sandbox, scopeFor))
  }

  /** What this node has thrown, without the secrets that it was given. */
  masked(thrown: unknown): unknown {
    return this.secrets && thrown instanceof Error ? this.secrets.maskError(thrown) : thrown
  }

  get files(): Files {
    return this.services.files
  }

  get scope(): Scope {
    return this.scopeWith(undefined)
  }

  staticData(): Promise<JsonObject> {
    this.held ??= new HeldStaticData(this.version.workflowId, this.services.database)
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

  private scopeWith(json: JsonObject | undefined, earlier = this.earlier): Scope {
    return {
      execution: this.facts(),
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
