import {BASE_PACKAGE} from '../nodes/packages.js'
import type {NodeDescription} from './description.js'
import {splitType} from './installed.js'

const AI_PACKAGE = '@n8n/n8n-nodes-langchain'

/** Nodes of the base package that load, and that need a part of n8n itself. */
const NEEDS: Readonly<Record<string, string>> = {
  aiTransform: "n8n's code runner",
  dataTable: "n8n's table store",
  dynamicCredentialCheck: "n8n's user accounts",
  e2eTest: "n8n's editor",
  e2eTestPollingTrigger: "n8n's editor",
  evaluation: "n8n's editor and its enterprise licence",
  evaluationTrigger: "n8n's editor and its enterprise licence",
  form: "n8n's form pages",
  messageAnAgent: "n8n's agents",
  n8nTrigger: "n8n's own events",
  simulate: "n8n's editor",
  simulateTrigger: "n8n's editor",
  workflowTrigger: "n8n's own events",
}

/** Why installing its package would not make this type work. */
export function whyUnusable(type: string): string | undefined {
  const {packageName, name} = splitType(type)
  if (packageName === AI_PACKAGE) return "baton does not host n8n's AI nodes"
  if (packageName !== BASE_PACKAGE) return undefined
  if (name.endsWith('HitlTool')) return "it asks for approval on behalf of n8n's agents"
  const own = name.replace(/Tool$/, '')
  return Object.hasOwn(NEEDS, own) ? `it needs ${NEEDS[own]}` : undefined
}

/** Parts of an AI agent, such as models and memories, have no main output. */
export function isPartOfAnAgent({outputs}: NodeDescription): boolean {
  return typeof outputs !== 'string' && outputs.length > 0 && countMain(outputs) === 0
}

/** Where an expression decides, one is assumed. */
export function countMain(ports: NodeDescription['inputs']): number {
  if (typeof ports === 'string') return 1
  return ports.filter((port) => (typeof port === 'string' ? port : port.type) === 'main').length
}
