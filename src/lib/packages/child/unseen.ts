import type {Effect} from '../../engine/host.js'
import {AI_PACKAGE} from '../../nodes/packages.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {splitType} from '../installed.js'
import type {NodeCall} from './node-call.js'

/** What a node does by a library of its own cannot be seen, so such a node counts as one call as a whole. */
export function unseenEffect({facts: {node, type}, instance, loader}: NodeCall): Effect | undefined {
  const {packageName, name} = splitType(type)
  const credentialTypes = [
    ...(instance.description.credentials ?? []).map(({name}) => name),
    ...Object.keys(node.credentials ?? {}),
  ]
  const isUnseen =
    packageName === AI_PACKAGE ? writesUnseen(name, node) : !loader.usesOnlyHelpers(type, credentialTypes)
  return isUnseen ? {label: `Running ${node.type}`, isRepeatable: false} : undefined
}

/** All of n8n's AI nodes use libraries, but only these change anything other than through HTTP or a memory. */
function writesUnseen(name: string, {parameters: {mode, agent}}: WorkflowNode): boolean {
  if (name.startsWith('vectorStore')) return name.endsWith('Insert') || mode === 'insert' || mode === 'update'
  // It rewrites what it has read, and a second reading would find that half done.
  if (name === 'memoryManager') return mode !== 'load'
  return name === 'agent' && agent === 'sqlAgent'
}
