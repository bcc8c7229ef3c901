import type {NodeType} from '../../engine/node-type.js'
import {httpRequest} from '../http/http-request.js'
import type {Packages} from '../packages.js'

export function httpRequestTool(packages?: Packages): NodeType {
  const base = httpRequest(packages)
  return {
    ...base,
    type: 'n8n-nodes-base.httpRequestTool',
    tool: {description: ({parameters}) => `${parameters.toolDescription ?? 'Sends an HTTP request.'}`},
    unsupported: async (node) => [
      ...((await base.unsupported?.(node)) ?? []),
      ...(node.parameters.optimizeResponse ? ['the option "Optimize Response"'] : []),
    ],
  }
}
