import {ExpressionError} from '../../expressions/errors.js'
import {library, realmBridge, stringify} from '../../expressions/realm/bridge.js'
import type {JsonObject} from '../../support/json.js'
import {packBytes, unpackBytes} from '../bytes.js'
import {callHost} from './host-calls.js'

export const webGlobals = library<typeof import('./web.js')>('../../sandbox/realm/web.js')

const MAX_LOG_LINES = 1000
const MAX_LOG_LINE_LENGTH = 10_000

const PRINTING = 'log info warn error debug trace dir table'.split(' ')
const SILENT = 'assert clear count countReset group groupCollapsed groupEnd time timeEnd timeLog'.split(' ')

export function createConsole(lines: string[]): object {
  const show = (value: unknown): string => {
    try {
      return typeof value === 'object' && !(value instanceof Error) ? stringify(value) : String(value)
    } catch {
      return '[object]'
    }
  }
  const log = (...values: unknown[]): void => {
    if (lines.length < MAX_LOG_LINES) lines.push(values.map(show).join(' ').slice(0, MAX_LOG_LINE_LENGTH))
  }
  const ignore = (): void => {}
  return Object.fromEntries([...PRINTING.map((name) => [name, log]), ...SILENT.map((name) => [name, ignore])])
}

export function requireBuiltin(name: string): unknown {
  const module = realmBridge.builtin(name)
  if (module !== undefined) return module
  throw Object.assign(new Error(`Module '${name}' is disallowed`), {
    description: "Code can require only those of Node's modules that NODE_FUNCTION_ALLOW_BUILTIN names.",
  })
}

/** Node's modules take and give its own buffers, so code that may use them has that class. */
export function bufferClass(): BufferConstructor {
  return (realmBridge.builtin('buffer') as typeof import('node:buffer') | undefined)?.Buffer ?? webGlobals().Buffer
}

export function staticDataReader(staticData: JsonObject, nodeName: string): (type: string) => unknown {
  return (type) => {
    if (type !== 'global' && type !== 'node') {
      throw new ExpressionError('Unknown context type. Only `global` and `node` are supported.')
    }
    const key = type === 'global' ? type : `node:${nodeName}`
    staticData[key] ??= {}
    return staticData[key]
  }
}

export async function callWithBuffers(name: string, args: unknown[]): Promise<unknown> {
  const Bytes = bufferClass()
  return unpackBytes(await callHost(name, packBytes(args, Bytes) as unknown[]), Bytes)
}

/** `helpers.name(…)` is the host call of that name. The host refuses those that it does not have. */
export function createHelpers(): object {
  const helper = (_target: object, name: string | symbol): unknown =>
    typeof name === 'string' && name !== 'then' && name !== 'toJSON'
      ? (...args: unknown[]) => callWithBuffers(name, args)
      : undefined
  return new Proxy({}, {get: helper})
}
