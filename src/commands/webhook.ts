import {listenFlags, ServerCommand} from '../lib/cli/bases/server-command.js'

export default class Webhook extends ServerCommand {
  static override summary = 'Serve only webhooks and resume URLs, for the workers of a queue on Redis.'
  static override examples = ['<%= config.bin %> <%= command.id %> --port 5679']
  static override flags = listenFlags

  async run(): Promise<void> {
    const {flags} = await this.parse(Webhook)
    const settings = this.queueSettingsFor(flags)
    const {serve} = await import('../lib/roles/serve.js')
    await serve('webhook', settings, {})
  }
}
