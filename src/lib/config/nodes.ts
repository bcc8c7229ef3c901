import {homedir} from 'node:os'
import {join, resolve} from 'node:path'
import type {Environment, Variables} from './environment.js'

export interface SandboxSettings {
  readonly heapMb?: number
  /** The longest that one Code node, or one node's expressions, may take. */
  readonly timeoutMs: number
  /** Built-in modules that Code may `require`; `*` allows all. */
  readonly allowedBuiltins: readonly string[]
  /** All of the environment that a sandbox is given. */
  readonly locale: Variables
  /** Set for tests and replays, in which each request says what time it is. */
  readonly holdsClock?: boolean
}

export interface NodeSettings {
  readonly excluded: readonly string[]
  /** When not empty, the only node types that are available. */
  readonly included: readonly string[]
  /** What `$env` shows; `undefined` when access to it is blocked. */
  readonly env?: Variables
  /** The folders inside which nodes may read and write. */
  readonly fileRoots: readonly string[]
  /** baton's data folder, which no node may touch even when it lies inside `fileRoots`. */
  readonly home: string
  readonly ssrfProtection: boolean
  /** The conventional proxy variables; empty when unset. */
  readonly proxy: {readonly httpProxy: string; readonly httpsProxy: string; readonly noProxy: string}
  /** The folder whose `node_modules` holds hosted node packages. */
  readonly packages: string
  /** The environment from which a package host's is taken. */
  readonly hostEnvironment: Variables
  readonly sandbox: SandboxSettings
}

export function readNodeSettings(env: Environment, home: string, variables: Variables): NodeSettings {
  const fileRoots = (env.text('N8N_RESTRICT_FILE_ACCESS_TO') ?? '~/.n8n-files')
    .split(';')
    .map((root) => root.trim())
    .filter(Boolean)
    .map((root) => resolve(root.replace(/^~(?=\/|$)/, homedir())))
  const anyCase = (name: string): string | undefined => env.text(name.toLowerCase()) ?? env.text(name)
  const {TZ, LANG, LC_ALL} = variables
  return {
    excluded: env.jsonList('NODES_EXCLUDE', ['n8n-nodes-base.executeCommand', 'n8n-nodes-base.localFileTrigger']),
    included: env.jsonList('NODES_INCLUDE', []),
    env: env.text('N8N_BLOCK_ENV_ACCESS_IN_NODE') === 'false' ? variables : undefined,
    fileRoots,
    home,
    ssrfProtection: env.flag('N8N_SSRF_PROTECTION_ENABLED', false),
    proxy: {
      httpProxy: anyCase('HTTP_PROXY') ?? anyCase('ALL_PROXY') ?? '',
      httpsProxy: anyCase('HTTPS_PROXY') ?? anyCase('ALL_PROXY') ?? '',
      noProxy: anyCase('NO_PROXY') ?? '',
    },
    packages: resolve(env.text('BATON_PACKAGES') ?? join(home, 'packages')),
    hostEnvironment: variables,
    sandbox: {
      heapMb: env.limit('N8N_RUNNERS_MAX_OLD_SPACE_SIZE'),
      timeoutMs: 1000 * env.number('N8N_RUNNERS_TASK_TIMEOUT', 300, {min: 0.001, whole: false}),
      allowedBuiltins: env.commaList('NODE_FUNCTION_ALLOW_BUILTIN'),
      locale: {TZ, LANG, LC_ALL},
    },
  }
}
