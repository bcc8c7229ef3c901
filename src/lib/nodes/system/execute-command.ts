import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {ExecutionHost} from '../../engine/host.js'
import type {JsonObject} from '../../support/json.js'
import {Reaper} from '../../support/reaper.js'
import {defineNode} from '../define-node.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {flag, missing, text} from '../shared/parameters.js'

const MAX_OUTPUT_LENGTH = 64 * 2 ** 20

export const executeCommand = defineNode({
  type: 'n8n-nodes-base.executeCommand',
  versions: [1],
  parameters: z.object({executeOnce: flag(true), command: text()}),
  issues: (node) => missing(node, 'command'),
  async run(context) {
    const {parameters, host, effects} = context
    const items = parameters.forItem(0).executeOnce ? context.items.slice(0, 1) : context.items
    const output = await mapItemsAsync({...context, items}, async (_item, index) => {
      const {command} = parameters.forItem(index)
      // The command's text may hold a secret, so the label leaves it out.
      const effect = {label: 'Running a command', isRepeatable: false}
      return {json: await effects.perform(index, effect, () => runInShell(command, host))}
    })
    return {outputs: [output]}
  },
})

async function runInShell(command: string, {signal, log}: ExecutionHost): Promise<JsonObject> {
  const {execa} = await import('execa')
  signal.throwIfAborted()
  // A process group of its own, so that a stop, or this process's death, reaches whatever the shell has started.
  const shell = execa(command, {
    shell: true,
    detached: true,
    stdin: 'ignore',
    reject: false,
    maxBuffer: MAX_OUTPUT_LENGTH,
  })
  const reaper = new Reaper(log)
  reaper.guard(shell.pid ? [-shell.pid] : [])
  const stop = (): void => reaper.close()
  signal.addEventListener('abort', stop)
  const {failed, isMaxBuffer, exitCode, stdout = '', stderr = '', ...result} = await shell
  signal.removeEventListener('abort', stop)
  if (!signal.aborted) {
    reaper.guard([])
    reaper.close()
  }
  if (!failed) return {exitCode, stderr: stderr.trim(), stdout: stdout.trim()}
  if (isMaxBuffer) throw new NodeOperationError(`The command wrote more than ${MAX_OUTPUT_LENGTH} characters`)
  throw new NodeOperationError(stderr.trim() || 'The command failed', {
    description: `It ended with ${result.signal ?? result.code ?? `exit code ${exitCode}`}.`,
  })
}
