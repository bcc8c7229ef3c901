// The parts of n8n's published descriptions that baton reads. In the process that holds an execution they are plain
// JSON; in the package host they also carry their functions and regular expressions.
import type {Json, JsonObject} from '../support/json.js'

export type Condition = Json | {readonly _cnd: JsonObject}

export interface Displayable {
  readonly displayOptions?: {
    readonly show?: Readonly<Record<string, readonly Condition[] | undefined>>
    readonly hide?: Readonly<Record<string, readonly Condition[] | undefined>>
  }
}

export interface Extractor {
  readonly regex: string | RegExp
}

export interface Property extends Displayable {
  readonly name: string
  readonly displayName?: string
  readonly type: string
  readonly default?: Json
  readonly required?: boolean
  readonly noDataExpression?: boolean
  readonly doNotInherit?: boolean
  readonly validateType?: string
  readonly ignoreValidationDuringExecution?: boolean
  readonly typeOptions?: {
    readonly multipleValues?: boolean
    readonly password?: boolean
    /** Marks the field of a credential that holds a session, which `preAuthentication` fills. */
    readonly expirable?: boolean
    readonly resourceMapper?: {readonly mode: string; readonly showTypeConversionOptions?: boolean}
  }
  /** The choices of `options`, the fields of a `collection`, or the groups of a `fixedCollection`. */
  readonly options?: readonly (Choice | Property | Group)[]
  readonly modes?: readonly {readonly name: string; readonly extractValue?: Extractor}[]
  readonly extractValue?: Extractor
  readonly routing?: unknown
}

export interface Choice extends Displayable {
  readonly name: string
  readonly value: Json
  readonly action?: string
  readonly routing?: unknown
}

export interface Group {
  readonly name: string
  readonly values: readonly Property[]
}

export const choicesOf = ({options = []}: Property): readonly Choice[] => options as Choice[]
export const fieldsOf = ({options = []}: Property): readonly Property[] => options as Property[]
export const groupsOf = ({options = []}: Property): readonly Group[] => options as Group[]

/** Any field may be an expression over `$parameter`. */
export interface WebhookDescription extends JsonObject {
  name: string
  httpMethod: string
  path: string
  isFullPath?: boolean
  /** Set on one that resumes an execution rather than starts one. */
  restartWebhook?: boolean
}

export interface Port {
  readonly type: string
  readonly displayName?: string
  readonly required?: boolean
  readonly maxConnections?: number
}

type Ports = string | readonly (string | Port)[]

export interface NodeDescription {
  readonly name: string
  readonly displayName?: string
  readonly description?: string
  readonly version: number | readonly number[]
  readonly defaults?: {readonly name?: string}
  readonly inputs: Ports
  readonly outputs: Ports
  readonly properties: readonly Property[]
  readonly credentials?: readonly (Displayable & {readonly name: string; readonly required?: boolean})[]
  readonly features?: Readonly<Record<string, {readonly '@version': readonly Condition[]}>>
  readonly polling?: boolean
  readonly webhooks?: readonly WebhookDescription[]
  readonly usableAsTool?: unknown
  readonly requestDefaults?: JsonObject
  readonly requestOperations?: unknown
}

export interface CredentialDescription {
  readonly name: string
  readonly extends?: readonly string[]
  readonly properties: readonly Property[]
}

/** All that a package offers. A node with a class for each version has a description for each. */
export interface Descriptions {
  readonly nodes: readonly NodeDescription[]
  readonly credentials: readonly CredentialDescription[]
}

/** The type with the fields that it inherits, and the names of itself and its ancestors. */
export function withAncestors(
  name: string,
  find: (name: string) => CredentialDescription | undefined,
): {readonly lineage: readonly string[]; readonly properties: readonly Property[]} {
  const type = find(name)
  const parents = (type?.extends ?? []).map((parent) => withAncestors(parent, find))
  const inherited = parents.flatMap(({properties}) => properties).filter(({doNotInherit}) => !doNotInherit)
  const own = type?.properties ?? []
  return {
    lineage: [name, ...parents.flatMap(({lineage}) => lineage)],
    properties: [...inherited.filter((field) => !own.some((other) => other.name === field.name)), ...own],
  }
}
