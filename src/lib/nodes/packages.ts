import type {NodeContext, NodeType} from '../engine/node-type.js'
import type {Call} from '../outbound/call.js'
import type {HttpResponse} from '../outbound/client.js'

/** A credential type that an installed package defines. */
export interface PackageCredential {
  /** Its own name, and those of the types that it extends. */
  readonly lineage: readonly string[]
  readonly fields: readonly string[]
  /** Sends a call with the node's credential of this type. */
  send(call: Call, context: NodeContext<unknown>, itemIndex: number): Promise<HttpResponse>
}

/** What the node packages that the user has installed add to baton's own nodes. */
export interface Packages {
  /** `absence` says why there is no such type, or what would bring it. */
  node(type: string): Promise<NodeType | {readonly absence: string}>
  credential(type: string): Promise<PackageCredential | undefined>
  /** Ends its child processes. Safe to call twice. */
  close(): Promise<void>
}

export const BASE_PACKAGE = 'n8n-nodes-base'
/** The base package pins its siblings exactly, so its newest version does not always install. This one is tested. */
export const BASE_VERSION = '2.41.1'

export function installCommand(packageName: string): string {
  return `baton packages:install ${packageName}${packageName === BASE_PACKAGE ? `@${BASE_VERSION}` : ''}`
}

/** A credential type's name does not say which package it is from. */
export const CREDENTIAL_HINT = `n8n's own types come with "${installCommand(BASE_PACKAGE)}"`
