// What the classes of a package look like, after n8n's published type declarations.
import type {Json, JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {CredentialDescription, NodeDescription} from '../description.js'
import type {ActionRequest} from '../protocol.js'

/** An object that a package made, of which baton reads a few fields and passes on the rest. */
export type Loose = Record<string, unknown>

/** The object that a node's method gets as `this`, and also as its argument if its class extends n8n's `Node`. */
export type Functions = object

export type NodeMethod<Result> = (this: Functions, ...given: unknown[]) => Promise<Result>
export type Outputs = Item[][] | null | undefined

export interface NodeClass {
  readonly description: NodeDescription
  readonly execute?: NodeMethod<Outputs | ActionRequest>
  /** Of a sub-node: gives its root a live object, such as a model. */
  readonly supplyData?: NodeMethod<{response: unknown; closeFunction?(): Promise<void>}>
  /** By resource and operation: what a declarative node cannot say with its rules. */
  readonly customOperations?: Record<string, Record<string, NodeMethod<Outputs> | undefined> | undefined>
  readonly poll?: NodeMethod<Outputs>
  readonly trigger?: NodeMethod<{closeFunction?(): Promise<void>} | undefined>
  readonly webhook?: NodeMethod<{workflowData?: Item[][]; webhookResponse?: Json; noWebhookResponse?: boolean}>
  readonly webhookMethods?: Record<string, Partial<Record<'checkExists' | 'create' | 'delete', NodeMethod<boolean>>>>
}

export interface VersionedClass {
  readonly description: Pick<NodeDescription, 'name' | 'usableAsTool'>
  readonly nodeVersions: Readonly<Record<string, NodeClass>>
}

/** The options of either generation of n8n's request helpers. */
export interface RequestOptions extends Loose {
  headers?: Loose
  qs?: Loose
}

export interface CredentialClass extends CredentialDescription {
  readonly authenticate?:
    | ((fields: JsonObject, options: RequestOptions) => Promise<RequestOptions>)
    | {readonly properties: JsonObject}
  /** Signs in, and gives the fields that hold the session. */
  readonly preAuthentication?: (this: Functions, fields: JsonObject) => Promise<JsonObject>
}

/** What baton uses of `n8n-workflow`, which comes with the packages. */
export interface WorkflowLibrary {
  readonly NodeApiError: new (node: object, cause: unknown, options?: object) => Error
  readonly NodeOperationError: new (node: object, message: string, options?: object) => Error
  isNodeClassInstance?(instance: object): boolean
  /** These two turn `$fromAI()` calls into Zod schemas. */
  traverseNodeParameters(parameters: unknown, found: {key: string; description?: string; type?: string}[]): void
  generateZodSchema(argument: object): unknown
  executeFilter(value: unknown, options: {itemIndex: number}): boolean
  validateFieldType(
    name: string,
    value: unknown,
    type: string,
    options?: object,
  ): {valid: true; newValue?: unknown} | {valid: false; errorMessage: string}
}
