import type {IncomingMessage, ServerResponse} from 'node:http'
import type {Endpoint} from '../../engine/trigger.js'

/** Tells a browser what it may do at a path that has these endpoints. */
export function allowCrossOrigin(
  request: IncomingMessage,
  response: ServerResponse,
  endpoints: readonly Endpoint[],
): void {
  const {origin, 'access-control-request-method': asked, 'access-control-request-headers': headers} = request.headers
  if (origin === undefined) return
  const isPreflight = request.method === 'OPTIONS'
  const endpoint = endpoints.find(({method}) => method === (isPreflight ? asked : request.method)) ?? endpoints[0]
  const allowed = (endpoint?.allowedOrigins || '*').split(',').map((each) => each.trim())
  const isAllowed = allowed.includes('*') || allowed.includes(origin)
  // Naming another origin is what makes the browser refuse this one.
  response.setHeader('access-control-allow-origin', isAllowed ? origin : encodeURI(allowed[0] ?? ''))
  response.setHeader(
    'access-control-allow-methods',
    ['OPTIONS', ...new Set(endpoints.map(({method}) => method))].join(', '),
  )
  response.setHeader('vary', 'Origin')
  if (!isPreflight) return
  response.setHeader('access-control-max-age', '300')
  if (headers) response.setHeader('access-control-allow-headers', headers)
}
