// What a sandbox process calls in a realm. The modules in this folder run there: see `expressions/realm/bridge.ts`.
import {ask, library, parseJson} from '../../expressions/realm/bridge.js'
import type {Loaded} from '../../expressions/realm/templates.js'
import type {SandboxRequest} from '../../expressions/sandbox.js'
import {runCodeAlone, runCodeFrozen} from './code.js'
import './group-by.js'
import {settleCall} from './host-calls.js'

const templates = library<typeof import('../../expressions/realm/templates.js')>('./templates.js')
const hardening = library<typeof import('./harden.js')>('../../sandbox/realm/harden.js')
const heldClock = library<typeof import('./held-clock.js')>('../../sandbox/realm/held-clock.js')

/** The input of a test starts with its time. Any other is a JSON object. */
const untimed = (input: string): string => (input[0] === '{' ? input : heldClock().takeTime(input))

const programs = new Map<number, Loaded>()

/** Makes this the realm that all executions share. */
export function freeze(holdsClock = false): void {
  if (holdsClock) heldClock()
  templates()
  hardening().hardenRealm()
}

export function define(id: number, run: unknown, description: string): void {
  programs.set(id, {run, ...parseJson(description)})
}

export function forget(): void {
  programs.clear()
}

/** Gives the answer, or nothing if the code must be run again in a realm of its own. */
export function runFrozen(kind: SandboxRequest['kind'], programIds: string, given: string): string | undefined {
  const input = untimed(given)
  const loaded = programIds.split(',').map((id) => programs.get(Number(id)) as Loaded)
  return kind === 'templates' ? templates().runTemplates(loaded, input) : runCodeFrozen(loaded[0] as Loaded, input)
}

export function runFresh(run: unknown, names: string, given: string): void {
  const input = untimed(given)
  // Node would hand such a function objects of its own.
  Object.defineProperty(Error, 'prepareStackTrace', {value: undefined, writable: false, configurable: false})
  void runCodeAlone({run: run as Loaded['run'], names: parseJson(names)}, input).then((answer) => ask('finish', answer))
}

export function settle(call: number, outcome: string): void {
  settleCall(call, parseJson(outcome))
}
