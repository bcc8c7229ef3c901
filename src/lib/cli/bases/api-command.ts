import {Flags} from '@oclif/core'
import type {Settings} from '../../config/settings.js'
import type {ApiClient, Execution} from '../api/client.js'
import {failureOf, outputOf} from '../execution/outcome.js'
import {toJson} from '../terminal/wording.js'
import {BaseCommand, wrongUsage} from './base-command.js'

const urlFlag = Flags.string({
  summary: 'The instance to call, instead of BATON_URL or the one that runs in BATON_HOME.',
  helpValue: 'URL',
})

export const waitFlag = Flags.boolean({summary: 'Wait until the execution has ended, and print its output items.'})

export async function settingsAt(url: string | undefined): Promise<Settings> {
  if (url !== undefined && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    throw wrongUsage(`--url must be an http or https URL, not "${url}".`)
  }
  const settings = (await import('../../config/settings.js')).readSettings()
  return url ? {...settings, instanceUrl: url.replace(/\/+$/, '')} : settings
}

/** A command that works through the API: a server's if there is one, and otherwise its own over the same database. */
export abstract class ApiCommand extends BaseCommand {
  static override enableJsonFlag = true
  static override baseFlags = {url: urlFlag}
  private client?: ApiClient

  /** Only a command that stores something new may `create` the database. The client is closed when the command ends. */
  protected async connect({url}: {url?: string}, options?: {create: boolean}): Promise<ApiClient> {
    const {ApiClient} = await import('../api/client.js')
    this.client ??= await ApiClient.open(await settingsAt(url), options)
    return this.client
  }

  protected async disconnect(): Promise<void> {
    await this.client?.close()
    this.client = undefined
  }

  protected override finally(): Promise<void> {
    return this.disconnect()
  }

  /** For work that only a server can do. */
  protected requireServer(api: ApiClient, what: string): void {
    if (!api.url) throw wrongUsage(`${what} needs a server, and none is running. Start one, or name it with --url.`)
  }

  protected noteIfOffline(api: ApiClient): void {
    if (!api.url) this.note('No server is running, so what is queued starts with the next one.')
  }

  /** Ends a command that has started or woken an execution: with its id or, under `--wait`, with its output. */
  protected async reportStarted(api: ApiClient, id: string, wait: boolean): Promise<Execution | undefined> {
    this.noteIfOffline(api)
    if (!wait) {
      this.print([id])
      return this.jsonEnabled() ? api.execution(id) : undefined
    }
    const {untilEnded} = await import('../api/waiting.js')
    const execution = await untilEnded(api, id, () => this.note(`Execution ${id} is waiting. Ctrl-C leaves it so.`))
    const failure = failureOf(execution)
    if (failure) this.refuse(`${failure} (see "${this.config.bin} inspect-execution ${id}")`, 1)
    else this.print([toJson(outputOf(execution))])
    return execution
  }
}
