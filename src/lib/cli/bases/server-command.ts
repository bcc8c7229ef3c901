import {Flags} from '@oclif/core'
import {wrongSetting} from '../../config/environment.js'
import {readSettings, type Settings} from '../../config/settings.js'
import {BaseCommand} from './base-command.js'

export const listenFlags = {
  port: Flags.integer({summary: 'The port to listen on, instead of N8N_PORT.', min: 1, max: 65_535}),
  address: Flags.string({summary: 'The address to listen on, instead of N8N_LISTEN_ADDRESS.'}),
}

export const workflowsFlag = Flags.string({
  summary: 'A folder of workflows to import and publish at boot. Repeating it changes nothing.',
  helpValue: 'DIR',
})

export const concurrencyFlag = Flags.integer({
  summary: 'The most jobs that a worker holds at once. N8N_CONCURRENCY_PRODUCTION_LIMIT overrides it.',
  description:
    'With no limit, a worker works on 10 jobs at once, and takes more while they end quickly, or while some wait for a service or a short Wait.',
  min: 1,
})

/** A command that serves until it is told to stop. */
export abstract class ServerCommand extends BaseCommand {
  protected settingsFor(
    {port, address}: {port?: number; address?: string},
    more: Record<string, string> = {},
  ): Settings {
    const {variables} = readSettings()
    return readSettings({
      ...more,
      ...variables,
      ...(port && {N8N_PORT: `${port}`}),
      ...(address && {N8N_LISTEN_ADDRESS: address}),
    })
  }

  /** For a role that exists only in queue mode, and so need not be told. */
  protected queueSettingsFor(flags: {port?: number; address?: string}): Settings {
    const settings = this.settingsFor(flags, {EXECUTIONS_MODE: 'queue'})
    if (settings.executions.mode === 'queue') return settings
    throw wrongSetting(`EXECUTIONS_MODE must be queue for "${this.config.bin} ${this.id}".`)
  }

  /** Whatever a workflow left open must not keep a drained server alive. */
  protected override async finally(error: Error | undefined): Promise<void> {
    if (!error || process.exitCode) process.stderr.write('', () => process.exit())
  }
}
