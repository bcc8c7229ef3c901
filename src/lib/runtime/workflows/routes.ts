import type {Endpoint} from '../../engine/trigger.js'
import type {PlannedTrigger, Version} from './versions.js'

export interface Route extends PlannedTrigger<'call'> {
  readonly version: Version
  readonly endpoint: Endpoint
}

export interface Match {
  readonly route: Route
  readonly params: Record<string, string>
}

/** Endpoints are fixed when a workflow is published, so an expression in them is taken as it is written. */
export function routesOf(version: Version): Route[] {
  return version.triggersOf('call').flatMap(({planned, trigger}) => {
    const endpoints = trigger.endpoints(planned.node, planned.node.parameters, version.workflowId)
    return endpoints.map((endpoint) => ({planned, trigger, version, endpoint}))
  })
}

/** Two routes with the same signature would answer the same calls. */
export function signatureOf({base, method, path}: Endpoint): string {
  return `${method} ${base}/${path.replace(/(^|\/):[^/]*/g, '$1:')}`
}

const isPattern = (path: string): boolean => /(^|\/):/.test(path)
const placeholdersIn = ({endpoint}: Route): number => endpoint.path.split('/:').length

/** Finds the published endpoints at a path. */
export class RouteTable {
  private readonly fixed = new Map<string, Match[]>()
  /** By base and first segment, which for a pattern is always the node's webhook id. */
  private readonly patterns = new Map<string, Route[]>()

  constructor(routes: readonly Route[]) {
    for (const route of routes.toSorted((a, b) => placeholdersIn(a) - placeholdersIn(b))) {
      const {base, path} = route.endpoint
      if (isPattern(path)) append(this.patterns, `${base}/${path.split('/')[0]}`, route)
      else append(this.fixed, `${base}/${path}`, {route, params: {}})
    }
  }

  /** The routes of every method, the most specific first. `path` is still percent-encoded. */
  at(base: Endpoint['base'], path: string): readonly Match[] {
    const fixed = this.fixed.get(`${base}/${path}`)
    if (fixed) return fixed
    const segments = path.split('/').map(decodeSegment)
    const candidates = this.patterns.get(`${base}/${segments[0]}`) ?? []
    return (
      this.fixed.get(`${base}/${segments.join('/')}`) ?? candidates.flatMap((route) => match(route, segments) ?? [])
    )
  }
}

function match(route: Route, segments: readonly string[]): Match | undefined {
  const pattern = route.endpoint.path.split('/')
  const fits = (part: string, index: number): boolean => part.startsWith(':') || part === segments[index]
  if (pattern.length !== segments.length || !pattern.every(fits)) return undefined
  const params = pattern.flatMap((part, index) => (part.startsWith(':') ? [[part.slice(1), segments[index]]] : []))
  return {route, params: Object.fromEntries(params)}
}

export function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment)
  } catch {
    return segment
  }
}

function append<T>(map: Map<string, T[]>, key: string, value: T): void {
  map.set(key, [...(map.get(key) ?? []), value])
}
