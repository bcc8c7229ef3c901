import type {Files} from '../../engine/host.js'
import type {PlannedNode} from '../../engine/plan.js'
import type {RunStart} from '../../engine/run-object.js'
import {startOf} from '../../runtime/admission/starts.js'
import {Version} from '../../runtime/workflows/versions.js'
import type {Item} from '../../workflow/items.js'
import {isWholeItem, lowerCased, readItems} from '../cases/items.js'
import {CaseFault, unknownName} from '../fault.js'
import type {Subject} from '../shelf.js'
import type {Given} from '../types.js'

const WEBHOOK = 'n8n-nodes-base.webhook'
const MCP_TRIGGER = '@n8n/n8n-nodes-langchain.mcpTrigger'

const wrong = (key: string, message: string): CaseFault => new CaseFault('invalid-test', message, {path: [key]})

export const versionOf = ({id, plan}: Subject): Version => new Version(id, id, plan, [])

/** Where a case begins, and with which items. */
export async function startFor(subject: Subject, given: Given, files: Files, folder: string): Promise<RunStart> {
  const planned = await triggerFor(subject, given)
  const {node, type} = planned
  if (given.request) return {node: node.name, items: called(planned, given)}
  if (given.tool !== undefined) return {node: node.name, items: [[await toolCall(subject, planned, given)]]}
  const written = [given.input ?? {}].flat()
  const itemFor = type?.trigger?.kind === 'call' ? type.trigger.itemFor : undefined
  const items = await readItems(written, files, folder)
  return {
    node: node.name,
    items: [items.map((item, at) => (itemFor && !isWholeItem(written[at] ?? {}) ? itemFor(item.json) : item))],
  }
}

async function triggerFor(subject: Subject, {trigger, request, tool}: Given): Promise<PlannedNode> {
  const {nodes, graph} = subject.plan
  const version = versionOf(subject)
  const triggers = version.triggers.map(({planned}) => planned)
  const names = triggers.map(({node}) => node.name)
  if (trigger !== undefined) {
    const planned = nodes.get(trigger)
    if (planned && graph.edgesInto(trigger).length === 0) return planned
    throw await unknownName('trigger', trigger, names, ['trigger'])
  }
  const wanted = request ? WEBHOOK : tool === undefined ? undefined : MCP_TRIGGER
  const [fitting, ...others] = triggers.filter(({node}) => node.type === wanted)
  if (fitting && others.length === 0) return fitting
  try {
    return nodes.get(startOf(version, [], false).node) as PlannedNode
  } catch {
    const choice = `several triggers. Name one as "trigger": ${names.map((name) => `"${name}"`).join(', ')}`
    throw wrong('trigger', `Workflow "${subject.name}" has ${names.length > 0 ? choice : 'no trigger'}.`)
  }
}

/** A Webhook that takes several methods has an output for each. */
function called({node, type}: PlannedNode, {request = {}, input}: Given): Item[][] {
  if (node.type !== WEBHOOK || type?.trigger?.kind !== 'call') {
    throw wrong('request', `"request" is for a Webhook, which node "${node.name}" is not. Use "input".`)
  }
  if (input) throw wrong('input', 'Give either "input" or "request". A request has its "body".')
  const methods = type.trigger.endpoints(node, node.parameters, '').map(({method}) => method)
  const {method = methods[0] as string, headers = {}, params = {}, query = {}, body = {}} = request
  if (!methods.includes(method.toUpperCase())) {
    throw wrong('request', `Node "${node.name}" takes ${methods.join(' and ')}, not ${method}.`)
  }
  const item = {json: {headers: lowerCased(headers), params, query, body}}
  return methods.map((each) => (each === method.toUpperCase() ? [item] : []))
}

async function toolCall({plan}: Subject, {node}: PlannedNode, {tool = '', input = {}}: Given): Promise<Item> {
  if (node.type !== MCP_TRIGGER)
    throw wrong('tool', `"tool" is for an MCP Server Trigger, which "${node.name}" is not.`)
  const tools = plan.graph.subNodesOf(node.name, 'ai_tool')
  if (!tools.includes(tool)) throw await unknownName('tool', tool, tools, ['tool'])
  return {json: {mcpToolCall: {toolName: tool, sourceNodeName: tool, arguments: [input].flat()[0] ?? {}}}}
}
