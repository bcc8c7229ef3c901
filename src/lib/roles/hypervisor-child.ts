import {readSettings} from '../config/settings.js'
import type {ChildArgument} from '../hypervisor/plan.js'
import {BatonError, exitCodeOf} from '../support/errors.js'
import {escapeControls} from '../support/log.js'
import {serve} from './serve.js'

// What the hypervisor forks: an ordinary role, without the command line around it.

try {
  const settings = readSettings()
  const argument: ChildArgument = JSON.parse(process.argv[2] ?? '{}')
  await serve(settings.hypervisor.childRole ?? 'main', settings, argument)
  process.exit(0)
} catch (error) {
  if (!(error instanceof BatonError)) throw error
  process.stderr.write(`${escapeControls(error.message)}\n`, () => process.exit(exitCodeOf(error)))
}
