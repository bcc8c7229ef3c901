import type {Settings} from '../../config/settings.js'
import {AI_PACKAGE, BASE_PACKAGE, installCommand} from '../../nodes/packages.js'
import {dependenciesOf, splitType} from '../../packages/installed.js'
import {readFolder} from '../../workflow/folder.js'
import {checkFiles} from '../check/check.js'

/** n8n's rule for the names of node packages. It keeps a workflow file from naming a path or a URL to install. */
const NODE_PACKAGE = /^(@[a-z\d][\w.-]*\/)?n8n-nodes-[\w-]+$/

export interface Needed {
  readonly names: string[]
  /** What nodes' types call their package, and no package of nodes can be called. */
  readonly unknown: string[]
}

/** The packages that a folder's workflows need, and that are not installed. */
export async function packagesNeededBy(folder: string, settings: Settings): Promise<Needed> {
  const wanted = new Set<string>()
  // A broken file might name more, so it is refused first.
  await readFolder(folder)
  for (const {problems} of await checkFiles([folder], settings)) {
    for (const {code, message, type = ''} of problems) {
      // A built-in node asks only for the base package, whose credential types it can use.
      const name = code === 'unknown_type' ? splitType(type).packageName : BASE_PACKAGE
      if (!message.includes(installCommand(name))) continue
      if (name === AI_PACKAGE) wanted.add(BASE_PACKAGE)
      wanted.add(name)
    }
  }
  const installed = dependenciesOf(settings.nodes.packages)
  const missing = [...wanted].filter((name) => !installed.includes(name))
  return {
    names: missing.filter((name) => NODE_PACKAGE.test(name)),
    unknown: missing.filter((name) => !NODE_PACKAGE.test(name)),
  }
}
