// The modules in this folder run inside a realm of a sandbox process, never in the process that runs the workflow.
// They can use JavaScript's own globals and this bridge, and nothing of Node's.

export interface Bridge {
  /** Calls a service of the sandbox process. Arguments and outcome are JSON text. */
  ask(name: string, args: string): string
  /** Evaluates source text in this realm. */
  compile(source: string): unknown
  /** A built-in module of Node's, if the operator allows it. */
  builtin(name: string): unknown
  /** Every module that this realm has loaded. */
  loaded(): object[]
}

export interface Outcome {
  readonly value?: unknown
  readonly error?: {readonly message: string}
}

/** The module loader gives both to each of our modules. */
declare const bridge: Bridge
declare const require: (specifier: string) => unknown

export const realmBridge = bridge

// Taken now, as workflow code in a realm of its own may replace them.
export const parseJson = JSON.parse
export const stringify = JSON.stringify

export function ask<T>(name: string, ...args: unknown[]): T {
  const {value, error}: Outcome = parseJson(bridge.ask(name, stringify(args)))
  if (error) throw new TypeError(error.message)
  return value as T
}

/** Loads a module on first use, so that a new realm pays only for what it needs. A path is relative to this file. */
export function library<T>(name: string): () => T {
  let loaded: T | undefined
  return () => (loaded ??= require(name) as T)
}
