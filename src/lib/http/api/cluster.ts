import {z} from 'zod'
import {ROLES} from '../../config/settings.js'
import {BatonError} from '../../support/errors.js'
import type {ClusterInfo, Supervision} from '../../transport/supervision.js'
import type {ApiParts} from './parts.js'
import {type Route, route} from './route.js'

function supervisionOf({transports: {supervision}}: ApiParts): Supervision {
  if (!supervision) throw new BatonError('notFound', 'no-hypervisor', 'This instance is not run by a hypervisor.')
  return supervision
}

export async function clusterInfo(parts: ApiParts): Promise<ClusterInfo> {
  return supervisionOf(parts).info()
}

export const clusterRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/cluster/children/{pid}/kill',
    summary: 'Signal one child of the hypervisor, and say what it was running',
    body: z.strictObject({signal: z.enum(['SIGKILL', 'SIGTERM', 'SIGABRT', 'SIGSTOP', 'SIGCONT']).default('SIGKILL')}),
    result: z.object({
      pid: z.number(),
      role: z.enum(ROLES),
      leader: z.boolean(),
      executions: z.array(z.string()).readonly(),
    }),
    async handle({params: {pid}, body}, parts) {
      const child = /^\d+$/.test(pid) && (await supervisionOf(parts).kill(Number(pid), body.signal))
      if (!child) throw new BatonError('notFound', 'no-child', `Process ${pid} is not a child of the hypervisor.`)
      return child
    },
  }),
]
