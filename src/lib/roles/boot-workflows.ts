import {localUrl} from '../config/home.js'
import {deployFolder} from '../runtime/workflows/folder.js'
import {type Route, routesOf} from '../runtime/workflows/routes.js'
import type {Instance} from './instance.js'

const MAX_EXAMPLES = 5

/** Imports and publishes a folder. Gives `curl` lines for some of its webhooks. */
export async function deployAtBoot(folder: string, instance: Instance): Promise<string[]> {
  const {workflows, deployment, settings, log} = await instance.operator()
  const ids = await deployFolder(folder, workflows)
  const published = await Promise.all(ids.flatMap((id) => deployment.current.publishedVersion(id) ?? []))
  log.info(`Imported ${ids.length} workflows from ${folder}, and published ${published.length}`)
  const base = `${localUrl(settings)}/${settings.http.paths.webhook}`
  const routes = published.flatMap(routesOf).filter(isSimpleToCall)
  return routes.slice(0, MAX_EXAMPLES).map((route) => curlLine(route, base))
}

function isSimpleToCall({endpoint, planned: {node}}: Route): boolean {
  const isOpen = (node.parameters.authentication ?? 'none') === 'none'
  return node.type === 'n8n-nodes-base.webhook' && isOpen && !endpoint.path.includes(':')
}

/** The body is the one that the author pinned on the node, if any. */
function curlLine({endpoint: {method, path}, planned, version}: Route, base: string): string {
  const body = version.definition.pinData?.[planned.node.name]?.[0]?.json.body
  const sending = body ? ['-H', 'content-type: application/json', '-d', JSON.stringify(body)] : []
  const words = ['curl', ...(method === 'GET' ? [] : ['-X', method]), `${base}/${encodeURI(path)}`, ...sending]
  return words.map((word) => (/^[\w:/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ')
}
