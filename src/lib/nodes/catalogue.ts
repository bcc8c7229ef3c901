import type {NodeSettings} from '../config/nodes.js'
import type {NodeCatalogue, NodeType} from '../engine/node-type.js'
import type {Packages} from './packages.js'

type Found = NodeType | {readonly absence?: string}

/** Each type is imported when a workflow first uses it, so that a process holds only the nodes that it runs. */
const NATIVE_TYPES: Readonly<Record<string, (packages?: Packages) => Promise<NodeType>>> = {
  '@n8n/n8n-nodes-langchain.chat': async (packages) => (await import('./chat/chat.js')).chat(packages),
  '@n8n/n8n-nodes-langchain.chatHitlTool': async (packages) => (await import('./chat/chat.js')).chatHitlTool(packages),
  '@n8n/n8n-nodes-langchain.chatTool': async (packages) => (await import('./chat/chat.js')).chatTool(packages),
  '@n8n/n8n-nodes-langchain.chatTrigger': async (packages) =>
    (await import('./chat/chat-trigger.js')).chatTrigger(packages),
  '@n8n/n8n-nodes-langchain.mcpTrigger': async () => (await import('./mcp/mcp-trigger.js')).mcpTrigger,
  '@n8n/n8n-nodes-langchain.toolCode': async () => (await import('./tools/code-tool.js')).codeTool,
  '@n8n/n8n-nodes-langchain.toolWorkflow': async () => (await import('./tools/workflow-tool.js')).workflowTool,
  'n8n-nodes-base.aggregate': async () => (await import('./data/aggregate.js')).aggregate,
  'n8n-nodes-base.aiTransform': async () => (await import('./code/code.js')).aiTransform,
  'n8n-nodes-base.code': async () => (await import('./code/code.js')).code,
  'n8n-nodes-base.compareDatasets': async () => (await import('./transform/compare-datasets.js')).compareDatasets,
  'n8n-nodes-base.convertToFile': async () => (await import('./formats/convert-to-file.js')).convertToFile,
  'n8n-nodes-base.cron': async () => (await import('./triggers/cron.js')).cron,
  'n8n-nodes-base.crypto': async () => (await import('./transform/crypto.js')).crypto,
  'n8n-nodes-base.dataTable': async () => (await import('./tables/data-table.js')).dataTable,
  'n8n-nodes-base.dataTableTool': async () => (await import('./tables/data-table.js')).dataTableTool,
  'n8n-nodes-base.dateTime': async () => (await import('./transform/date-time.js')).dateTime,
  'n8n-nodes-base.emailSend': async () => (await import('./email/email-send.js')).emailSend,
  'n8n-nodes-base.errorTrigger': async () => (await import('./triggers/error-trigger.js')).errorTrigger,
  'n8n-nodes-base.evaluation': async () => (await import('./flow/evaluation.js')).evaluation,
  'n8n-nodes-base.evaluationTrigger': async () => (await import('./flow/evaluation.js')).evaluationTrigger,
  'n8n-nodes-base.executeCommand': async () => (await import('./system/execute-command.js')).executeCommand,
  'n8n-nodes-base.executeWorkflow': async () => (await import('./sub-workflows/execute-workflow.js')).executeWorkflow,
  'n8n-nodes-base.executeWorkflowTrigger': async () =>
    (await import('./sub-workflows/execute-workflow-trigger.js')).executeWorkflowTrigger,
  'n8n-nodes-base.executionData': async () => (await import('./flow/execution-data.js')).executionData,
  'n8n-nodes-base.extractFromFile': async () => (await import('./formats/extract-from-file.js')).extractFromFile,
  'n8n-nodes-base.filter': async () => (await import('./flow/filter.js')).filter,
  'n8n-nodes-base.form': async () => (await import('./forms/form-node.js')).formNode,
  'n8n-nodes-base.formTrigger': async () => (await import('./forms/form-trigger.js')).formTrigger,
  'n8n-nodes-base.function': async () => (await import('./code/function.js')).functionNode,
  'n8n-nodes-base.functionItem': async () => (await import('./code/function.js')).functionItem,
  'n8n-nodes-base.httpRequest': async (packages) => (await import('./http/http-request.js')).httpRequest(packages),
  'n8n-nodes-base.httpRequestTool': async (packages) =>
    (await import('./tools/http-request-tool.js')).httpRequestTool(packages),
  'n8n-nodes-base.html': async () => (await import('./formats/html.js')).html,
  'n8n-nodes-base.htmlExtract': async () => (await import('./formats/html-extract.js')).htmlExtract,
  'n8n-nodes-base.if': async () => (await import('./flow/if.js')).ifNode,
  'n8n-nodes-base.itemLists': async () => (await import('./transform/item-lists.js')).itemLists,
  'n8n-nodes-base.limit': async () => (await import('./transform/limit.js')).limit,
  'n8n-nodes-base.manualTrigger': async () => (await import('./flow/manual-trigger.js')).manualTrigger,
  'n8n-nodes-base.markdown': async () => (await import('./formats/markdown.js')).markdown,
  'n8n-nodes-base.merge': async () => (await import('./merge/merge.js')).merge,
  'n8n-nodes-base.n8nTrigger': async () => (await import('./triggers/instance-triggers.js')).n8nTrigger,
  'n8n-nodes-base.noOp': async () => (await import('./flow/no-op.js')).noOp,
  'n8n-nodes-base.postgres': async () => (await import('./postgres/postgres.js')).postgres,
  'n8n-nodes-base.readBinaryFile': async () => (await import('./system/read-write-file.js')).readBinaryFile,
  'n8n-nodes-base.readBinaryFiles': async () => (await import('./system/read-write-file.js')).readBinaryFiles,
  'n8n-nodes-base.readWriteFile': async () => (await import('./system/read-write-file.js')).readWriteFile,
  'n8n-nodes-base.removeDuplicates': async () => (await import('./transform/remove-duplicates.js')).removeDuplicates,
  'n8n-nodes-base.renameKeys': async () => (await import('./transform/rename-keys.js')).renameKeys,
  'n8n-nodes-base.respondToWebhook': async () => (await import('./webhook/respond-to-webhook.js')).respondToWebhook,
  'n8n-nodes-base.scheduleTrigger': async () => (await import('./triggers/schedule-trigger.js')).scheduleTrigger,
  'n8n-nodes-base.set': async () => (await import('./set/set.js')).set,
  'n8n-nodes-base.sort': async () => (await import('./transform/sort.js')).sort,
  'n8n-nodes-base.splitInBatches': async () => (await import('./flow/loop-over-items.js')).loopOverItems,
  'n8n-nodes-base.splitOut': async () => (await import('./data/split-out.js')).splitOut,
  'n8n-nodes-base.stopAndError': async () => (await import('./flow/stop-and-error.js')).stopAndError,
  'n8n-nodes-base.summarize': async () => (await import('./transform/summarize.js')).summarize,
  'n8n-nodes-base.switch': async () => (await import('./flow/switch.js')).switchNode,
  'n8n-nodes-base.wait': async () => (await import('./flow/wait.js')).wait,
  'n8n-nodes-base.webhook': async () => (await import('./webhook/webhook.js')).webhook,
  'n8n-nodes-base.workflowTrigger': async () => (await import('./triggers/instance-triggers.js')).workflowTrigger,
  'n8n-nodes-base.writeBinaryFile': async () => (await import('./system/read-write-file.js')).writeBinaryFile,
  'n8n-nodes-base.xml': async () => (await import('./formats/xml.js')).xml,
}

/** A native type wins over a package's type of the same name. */
export function createCatalogue(
  {excluded, included}: Pick<NodeSettings, 'excluded' | 'included'>,
  packages?: Packages,
): NodeCatalogue {
  const find = async (type: string): Promise<Found> => {
    if (excluded.includes(type)) return {absence: 'NODES_EXCLUDE excludes it'}
    if (included.length > 0 && !included.includes(type)) return {absence: 'NODES_INCLUDE does not list it'}
    return (Object.hasOwn(NATIVE_TYPES, type) ? NATIVE_TYPES[type]?.(packages) : packages?.node(type)) ?? {}
  }
  const found = new Map<string, Promise<Found>>()
  const findOnce = (type: string): Promise<Found> => {
    const known = found.get(type)
    if (known) return known
    const finding = find(type)
    found.set(type, finding)
    // A package that failed to load may do so later, so an absence is not kept.
    const forget = (): boolean => found.delete(type)
    finding.then((one) => 'run' in one || forget(), forget)
    return finding
  }
  return {
    load: (type) => findOnce(type).then((one) => ('run' in one ? one : undefined)),
    explainAbsence: (type) => findOnce(type).then((one) => ('run' in one ? undefined : one.absence)),
  }
}
