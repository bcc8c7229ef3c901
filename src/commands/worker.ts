import {concurrencyFlag, ServerCommand} from '../lib/cli/bases/server-command.js'

export default class Worker extends ServerCommand {
  static override summary = 'Run the jobs of a queue on Redis.'
  static override examples = ['<%= config.bin %> <%= command.id %> --concurrency 20']
  static override flags = {concurrency: concurrencyFlag}

  async run(): Promise<void> {
    const {flags} = await this.parse(Worker)
    const settings = this.queueSettingsFor({})
    const {serve} = await import('../lib/roles/serve.js')
    await serve('worker', settings, flags)
  }
}
