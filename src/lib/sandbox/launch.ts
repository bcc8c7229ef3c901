import {type ChildProcessWithoutNullStreams, spawn} from 'node:child_process'
import {createRequire} from 'node:module'
import {join, sep} from 'node:path'
import type {SandboxSettings} from '../config/nodes.js'
import type {ChildOptions, Language} from './protocol.js'

/** Allowing one of these is pointless under Node's permission model, so the operator thereby turns that off. */
const NEED_PERMISSIONS = /^(node:)?(\*|fs|fs\/promises|child_process|cluster|https?|http2|net|tls|dns|dgram)$/

/** Starts a sandbox process that has no secrets in its environment and can read nothing but its own code. */
export function launch(
  {heapMb, allowedBuiltins, locale, holdsClock}: SandboxSettings,
  language?: Language,
): ChildProcessWithoutNullStreams {
  const {resolve} = createRequire(import.meta.url)
  const entry = resolve(`#dist/lib/sandbox/${language ? 'interpreters' : 'child'}/main.js`)
  const root = join(entry, '../../../../..')
  const library = resolve('luxon')
  const libraries = library.slice(0, library.indexOf(`${sep}node_modules${sep}`) + 1)
  const readable = new Set([join(root, 'dist'), join(root, 'node_modules'), join(libraries, 'node_modules')])
  const permissions = [
    process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission',
    '--allow-worker',
    ...[...readable, join(root, 'package.json')].map((path) => `--allow-fs-read=${path}`),
  ]
  const flags = [
    '--no-warnings',
    '--disallow-code-generation-from-strings',
    ...(heapMb ? [`--max-old-space-size=${heapMb}`] : []),
    ...(!language && allowedBuiltins.some((name) => NEED_PERMISSIONS.test(name)) ? [] : permissions),
  ]
  const options: ChildOptions = {parentPid: process.pid, allowedBuiltins, language, holdsClock}
  return spawn(process.execPath, [...flags, entry, JSON.stringify(options)], {env: {...locale}})
}
