import {listenFlags, ServerCommand, workflowsFlag} from '../lib/cli/bases/server-command.js'
import {recordInstance} from '../lib/config/home.js'

export default class Start extends ServerCommand {
  static override summary = 'Serve webhooks and the API. In regular mode, run the workflows too.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --workflows ./workflows',
    'EXECUTIONS_MODE=queue DB_TYPE=postgresdb <%= config.bin %> <%= command.id %>',
  ]
  static override flags = {workflows: workflowsFlag, ...listenFlags}

  async run(): Promise<void> {
    const {flags} = await this.parse(Start)
    const settings = this.settingsFor(flags)
    const {serve} = await import('../lib/roles/serve.js')
    await serve('main', settings, {workflows: flags.workflows, onReady: () => recordInstance(settings)})
  }
}
