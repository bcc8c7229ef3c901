import {createRequire, isBuiltin} from 'node:module'
import {fileURLToPath} from 'node:url'
import {constants, createContext, Script} from 'node:vm'
import type {Bridge} from '../../expressions/realm/bridge.js'
import {messageOf} from '../../support/errors.js'
import {moduleScript, resolveModule} from './modules.js'
import {SERVICES, type Services} from './services.js'

export interface Realm {
  readonly entry: typeof import('../realm/entry.js')
  evaluate(script: Script): unknown
  runMicrotasks(): void
}

/** The functions of this process that a realm can reach, through `bootstrap` alone. */
interface Host {
  ask(name: string, args: string): string
  compile(source: string): unknown
  builtin(name: string): unknown
  resolve(specifier: string, from: string): string
  instantiate(
    path: string,
  ): (exports: object, require: (specifier: string) => unknown, module: object, bridge: Bridge) => void
}

/**
 * Runs inside the realm, from its source text. It keeps the host's functions in its closure, passes them only text,
 * and replaces whatever they throw, so that no object of the host's comes within reach of workflow code.
 */
function bootstrap(host: Host, entry: string): unknown {
  const modules: Record<string, {exports: object}> = Object.create(null)
  function guarded<T>(call: () => T): T {
    try {
      return call()
    } catch {
      throw new RangeError('Maximum call stack size exceeded')
    }
  }
  function load(specifier: string, from: string): unknown {
    const path = guarded(() => host.resolve(`${specifier}`, from))
    let module = modules[path]
    if (!module) {
      module = {exports: {__proto__: null}}
      guarded(() => host.instantiate(path))(module.exports, (inner) => load(inner, path), module, bridge)
      modules[path] = module
    }
    return module.exports
  }
  const bridge: Bridge = {
    ask: (name, args) => guarded(() => host.ask(`${name}`, `${args}`)),
    compile: (source) => guarded(() => host.compile(`${source}`)),
    builtin: (name) => guarded(() => host.builtin(`${name}`)),
    loaded: () => Object.values(modules),
  }
  return load(entry, entry)
}

const BOOTSTRAP = new Script(`'use strict'; (${bootstrap})`)
const NOTHING = new Script('')
const ENTRY = fileURLToPath(new URL('../realm/entry.js', import.meta.url))

export const compileScript = (source: string): Script => new Script(source, {filename: 'workflow-code'})

export function createRealm(ownServices: Services, allowedBuiltins: readonly string[]): Realm {
  const context = createContext((constants as unknown as {DONT_CONTEXTIFY: object}).DONT_CONTEXTIFY, {
    codeGeneration: {strings: false, wasm: false},
    microtaskMode: 'afterEvaluate',
  })
  const evaluate = (script: Script): unknown => script.runInContext(context)
  const services = {...SERVICES, ...ownServices}
  const host: Host = {
    ask(name, args) {
      try {
        return JSON.stringify({value: (services[name] as (...args: unknown[]) => unknown)(...JSON.parse(args))})
      } catch (error) {
        return JSON.stringify({error: {message: messageOf(error)}})
      }
    },
    compile: (source) => evaluate(compileScript(source)),
    builtin: (name) => (isAllowed(name, allowedBuiltins) ? createRequire(import.meta.url)(name) : undefined),
    resolve: resolveModule,
    instantiate: (path) => evaluate(moduleScript(path)) as ReturnType<Host['instantiate']>,
  }
  const entry = (evaluate(BOOTSTRAP) as typeof bootstrap)(host, ENTRY) as Realm['entry']
  return {entry, evaluate, runMicrotasks: () => evaluate(NOTHING)}
}

/** Modules take and give Node's own buffers, so allowing any module allows `buffer`. */
function isAllowed(name: string, allowed: readonly string[]): boolean {
  const bare = (specifier: string): string => specifier.replace(/^node:/, '')
  return isBuiltin(name) && allowed.some((one) => one === '*' || bare(one) === bare(name) || bare(name) === 'buffer')
}
