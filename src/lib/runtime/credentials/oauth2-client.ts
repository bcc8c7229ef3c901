import omit from 'lodash-es/omit.js'
import type {Scope} from '../../expressions/scope.js'
import type {CredentialType} from '../../nodes/credential-fields.js'
import type {CredentialRow} from '../../store/queries/credentials.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {EvaluatedCredentials} from './expressions.js'
import {Secrets} from './secrets.js'

/** An OAuth2 credential outside any workflow. It stands in for a node, so that it reads as it will for a real one. */
export class OAuth2Client {
  readonly secrets = new Secrets()
  private readonly node: WorkflowNode
  private readonly evaluated: EvaluatedCredentials

  constructor(
    {id, name}: CredentialRow,
    private readonly type: CredentialType,
    private readonly parts: EnvironmentParts,
  ) {
    const credentials = {[type.name]: {id, name}}
    this.node = {name: 'Sign-in', type: '', typeVersion: 1, position: [0, 0], parameters: {}, credentials}
    this.evaluated = new EvaluatedCredentials(parts.credentials, parts.sandbox, () => this.scope())
  }

  /** With the type's defaults, and every expression evaluated. */
  async fields(): Promise<JsonObject> {
    const {node, type, evaluated} = this
    const given = await this.secrets.watch(evaluated).get(node, type.name, {defaults: type.withDefaults({})})
    const all = type.withDefaults(given)
    // What is stored has been evaluated, and must not be so again.
    return {...all, ...(await evaluated.evaluate(omit(all, Object.keys(given)), node, type.name, {defaults: all}))}
  }

  /** In the place of any earlier ones, which may be another account's. */
  async keep(tokens: JsonObject): Promise<void> {
    const {node, type, evaluated} = this
    const change = async (fields: JsonObject): Promise<JsonObject> => ({...fields, oauthTokenData: tokens})
    await evaluated.update(node, type.name, change, {defaults: type.withDefaults({})})
  }

  /** Of what a node's expressions see, only `$vars`, `$env` and the time are there. */
  private scope(): Scope {
    const {node} = this
    const {settings, deployment} = this.parts
    return {
      execution: {
        id: '',
        mode: 'trigger',
        workflowId: '',
        workflowIsActive: false,
        timezone: settings.executions.timezone,
        resumeUrl: '',
        resumeFormUrl: '',
        answerUrl: () => '',
        vars: deployment.current.variables,
        env: settings.nodes.env,
      },
      workflow: {name: '', nodes: [node], connections: {}, settings: {}},
      node,
      runIndex: 0,
      inputs: [[{json: {}}]],
      source: [],
      runData: {},
      contextData: {},
      customData: {},
    }
  }
}
