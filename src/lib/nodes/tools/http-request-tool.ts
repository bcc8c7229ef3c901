import type {NodeContext, NodeType} from '../../engine/node-type.js'
import {httpRequest} from '../http/http-request.js'
import type {Packages} from '../packages.js'
import {optimized, optimizing} from './optimize-response.js'

export function httpRequestTool(packages?: Packages): NodeType {
  const base = httpRequest(packages)
  return {
    ...base,
    type: 'n8n-nodes-base.httpRequestTool',
    tool: {description: ({parameters}) => `${parameters.toolDescription ?? 'Sends an HTTP request.'}`},
    async unsupported(node) {
      const {optimizeResponse, responseType} = node.parameters
      const own = optimizeResponse && responseType === 'text' ? ['optimizing a response as text'] : []
      return [...((await base.unsupported?.(node)) ?? []), ...own]
    },
    async run(context) {
      const result = await base.run(context)
      if (!context.node.parameters.optimizeResponse) return result
      const response = (result.outputs[0] ?? []).map(({json}) => json)
      const kept = await optimized(response, optimizing.parse(await ownParameters(context)))
      return {outputs: [kept.map((json) => ({json}))]}
    },
  }
}

/** The HTTP Request node knows nothing of these, so they are evaluated apart. */
async function ownParameters({node, evaluate}: NodeContext<unknown>): Promise<Record<string, unknown>> {
  const values: Record<string, unknown> = {}
  for (const name of Object.keys(optimizing.shape)) {
    const given = node.parameters[name]
    values[name] = typeof given === 'string' ? await evaluate(given, 0) : given
  }
  return values
}
