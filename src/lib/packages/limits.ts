import {AI_PACKAGE, BASE_PACKAGE} from '../nodes/packages.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {NodeDescription} from './description.js'
import {splitType} from './installed.js'

/** Nodes of the base package that load, and that need a part of n8n itself. */
const BASE_NEEDS: Readonly<Record<string, string>> = {
  dynamicCredentialCheck: "n8n's user accounts",
  e2eTest: "n8n's editor",
  e2eTestPollingTrigger: "n8n's editor",
  messageAnAgent: "n8n's agents",
  simulate: "n8n's editor",
  simulateTrigger: "n8n's editor",
}

/** The same, of the AI package. */
const AI_NEEDS: Readonly<Record<string, string>> = {
  chatHubVectorStorePGVector: "n8n's user accounts",
  chatHubVectorStorePinecone: "n8n's user accounts",
  chatHubVectorStoreQdrant: "n8n's user accounts",
  code: "to run its author's JavaScript outside the sandbox",
  manualChatTrigger: "n8n's editor",
  mcpRegistryClientTool: "n8n's registry of MCP servers",
  toolExecutor: "n8n's editor",
}

/** Why installing its package would not make this type work. */
export function whyUnusable(type: string): string | undefined {
  const {packageName, name} = splitType(type)
  const needs = packageName === AI_PACKAGE ? AI_NEEDS : packageName === BASE_PACKAGE ? BASE_NEEDS : {}
  const own = [name, name.replace(/Tool$/, '')].find((each) => Object.hasOwn(needs, each))
  return own && `it needs ${needs[own]}`
}

/** The options of a hosted node, given with its defaults, that cannot work. */
export function unusableOptions({type, parameters: {agent, dataSource}}: WorkflowNode): string[] {
  const needsSqlite = type === `${AI_PACKAGE}.agent` && agent === 'sqlAgent' && dataSource === 'sqlite'
  return needsSqlite ? ['SQLite as the source of the SQL agent'] : []
}

/** Whether the ports of one side may include this kind, or a kind that begins so. An expression names all that it may give. */
export function mayInclude(ports: NodeDescription['inputs'], kind: string): boolean {
  return JSON.stringify(ports).includes(kind)
}

/** Where an expression decides, one is assumed. */
export function countMain(ports: NodeDescription['inputs']): number {
  if (typeof ports === 'string') return 1
  return ports.filter((port) => (typeof port === 'string' ? port : port.type) === 'main').length
}
