import type {NodeContext, NodeType} from '../engine/node-type.js'
import type {TriggerContext} from '../engine/trigger.js'
import type {Call} from '../outbound/call.js'
import type {HttpResponse} from '../outbound/client.js'
import type {Json, JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'

/** One field of a credential type, as whoever fills it in needs to know it. */
export interface CredentialField {
  readonly name: string
  readonly label: string
  readonly kind: 'text' | 'number' | 'boolean' | 'json'
  readonly isSecret: boolean
  /** The type or a sign-in fills it in, or few need it. */
  readonly isHidden: boolean
  readonly isRequired: boolean
  readonly default?: Json
  readonly choices?: readonly Json[]
  /** With which values of other fields it applies, as n8n's descriptions write that. */
  readonly displayOptions?: object
}

/** A credential type that an installed package defines. */
export interface PackageCredential {
  /** Its own name, and those of the types that it extends. */
  readonly lineage: readonly string[]
  /** Several may share a name, of which one applies at a time. */
  readonly fields: readonly CredentialField[]
  /** The fields that apply, with defaults for those that are not given. A default may be an expression over `$self`. */
  withDefaults(given: JsonObject): JsonObject
  /** Sends a call with the node's credential of this type. */
  send(call: Call, context: NodeContext<unknown>, itemIndex: number): Promise<HttpResponse>
}

export interface ChatMessage {
  readonly from: 'ai' | 'user'
  readonly text: string
}

/** A memory node of an installed package, for the built-in node above it. */
export interface PackageMemory {
  /** All messages of the session, as LangChain serializes them. The memory's expressions see `json` as `$json`. */
  load(context: TriggerContext, json: JsonObject): Promise<Json[]>
  /** As an effect. The memory's expressions see the node's first item. */
  add(context: NodeContext<unknown>, message: ChatMessage): Promise<void>
}

/** What the node packages that the user has installed add to baton's own nodes. */
export interface Packages {
  /** `absence` says why there is no such type, or what would bring it. */
  node(type: string): Promise<NodeType | {readonly absence: string}>
  credential(type: string): Promise<PackageCredential | undefined>
  credentialTypes(): Promise<string[]>
  /** Throws, with what would bring it, if there is no such type. */
  memory(node: WorkflowNode): Promise<PackageMemory>
  /** Ends its child processes. Safe to call twice. */
  close(): Promise<void>
}

export const BASE_PACKAGE = 'n8n-nodes-base'
export const AI_PACKAGE = '@n8n/n8n-nodes-langchain'
/** n8n's packages pin their siblings exactly, so their newest versions do not always install. This one is tested. */
const TESTED_VERSION = '2.41.1'

export function isFromN8n(packageName: string): boolean {
  return packageName === BASE_PACKAGE || packageName === AI_PACKAGE
}

/** One of n8n's own packages, named without a version, stands for the tested one. */
export function withTestedVersion(spec: string): string {
  return isFromN8n(spec) ? `${spec}@${TESTED_VERSION}` : spec
}

/** The AI nodes use credential types of the base package. */
export function installCommand(packageName: string): string {
  const names = packageName === AI_PACKAGE ? [BASE_PACKAGE, AI_PACKAGE] : [packageName]
  return `baton packages:install ${names.map(withTestedVersion).join(' ')}`
}

/** A credential type's name does not say which package it is from. */
export const CREDENTIAL_HINT = `n8n's own types come with "${installCommand(BASE_PACKAGE)}"`
