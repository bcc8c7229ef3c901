import {localUrl} from '../config/home.js'
import {type Route, routesOf} from '../runtime/workflows/routes.js'
import {readFolder} from '../workflow/folder.js'
import type {Instance} from './instance.js'

const MAX_EXAMPLES = 5

/** Deploys a folder. Gives `curl` lines for some of its webhooks. */
export async function deployAtBoot(folder: string, instance: Instance): Promise<string[]> {
  const {deployer, deployment, settings, log} = await instance.operator()
  const {workflows} = await deployer.deploy(await readFolder(folder), {isBoot: true})
  for (const {name, file, undoesRollback, lacks} of workflows) {
    if (undoesRollback) log.warn(`${file} undoes the rollback of "${name}". To keep a rollback, revert the file too.`)
    for (const {message} of lacks) log.warn(`${file}: ${message}.`)
  }
  const published = await Promise.all(workflows.flatMap(({id}) => deployment.current.publishedVersion(id) ?? []))
  log.info(`Imported ${workflows.length} workflows from ${folder}, and published ${published.length}`)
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
