import {createInterface} from 'node:readline'
import {execa} from 'execa'
import {BatonError} from '../support/errors.js'
import {isJsonObject, type Json, parseJson} from '../support/json.js'

export interface NpmOptions {
  readonly signal?: AbortSignal
  /** Called for each package or index that npm has fetched. */
  onFetch?(): void
}

/** Runs the user's own npm, with its own registry and credentials, and gives its JSON. Operands cannot pass for flags. */
export async function npm(
  command: readonly string[],
  operands: readonly string[],
  {signal, onFetch}: NpmOptions = {},
): Promise<Json | undefined> {
  const flags = ['--json', '--loglevel=http', '--no-audit', '--no-fund', '--no-update-notifier']
  const running = execa('npm', [...command, ...flags, '--', ...operands], {
    reject: false,
    cancelSignal: signal,
    stdin: 'ignore',
  })
  createInterface({input: running.stderr}).on('line', (line) => line.startsWith('npm http') && onFetch?.())
  const {failed, stdout, code, isCanceled, shortMessage} = await running
  const answer = parseJson(stdout)
  if (!failed) return answer
  if (code === 'ENOENT')
    throw new BatonError('failed', 'no-npm', 'Packages are managed with npm, which is not on the PATH.')
  const {summary} = isJsonObject(answer) && isJsonObject(answer.error) ? answer.error : {summary: undefined}
  const why = isCanceled ? 'it was interrupted' : `${summary ?? shortMessage}`.split('\n')[0]
  throw new BatonError('failed', 'npm-failed', `"npm ${command[0]}" failed: ${why}`)
}
