import type {SandboxSettings} from '../config/nodes.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {Logger} from '../support/log.js'

export function createSandbox(_settings: SandboxSettings, _log: Logger): Sandbox {
  return {close: async () => {}}
}
