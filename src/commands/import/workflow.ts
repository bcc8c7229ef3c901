import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {columns, plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import {importFlags} from '../../lib/cli/transfer/flags.js'
import {readExports} from '../../lib/cli/transfer/workflows.js'
import type {ImportedWorkflow} from '../../lib/http/api/transfer.js'

export default class ImportWorkflow extends ApiCommand {
  static override summary = 'Store workflows from files: all of them, or none.'
  static override description =
    'A workflow replaces the one that has its id. Without an id it gets one from its name, so importing it again replaces it too. What is new or changed is left unpublished unless you say otherwise, and what is unchanged stays as it is.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --input workflows.json --activeState fromJson',
    '<%= config.bin %> <%= command.id %> --input ./workflows --publish',
  ]
  static override flags = {
    ...importFlags,
    activeState: Flags.string({
      summary: '"fromJson" publishes those that their file calls active, and "false" unpublishes all.',
      options: ['false', 'fromJson'],
    }),
    publish: Flags.boolean({summary: 'Publish all but those that start only by hand.', exclusive: ['activeState']}),
    'static-data': Flags.boolean({
      summary: "Take each file's static data, even for a workflow that is stored already.",
    }),
  }

  async run(): Promise<ImportedWorkflow[]> {
    const {flags} = await this.parse(ImportWorkflow)
    const workflows = await readExports(flags.input)
    const publish = flags.publish ? 'all' : flags.activeState && (flags.activeState === 'fromJson' ? 'active' : 'none')
    const api = await this.connect(flags, {create: true})
    const imported = await api.post<ImportedWorkflow[]>('/import/workflows', {
      workflows,
      publish,
      replaceStaticData: flags['static-data'],
    })
    const rows = imported.map(({id, name, isNew, isUnchanged, active, wasActive}) => [
      plain(id),
      plain(name, 60),
      isNew ? 'new' : isUnchanged ? 'unchanged' : 'replaced',
      active ? 'published' : wasActive ? 'no longer published' : 'draft',
    ])
    this.print([...columns(rows), `Imported ${counted(imported.length, 'workflow')}.`])
    return imported
  }
}
