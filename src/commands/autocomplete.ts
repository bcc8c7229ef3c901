import {Args} from '@oclif/core'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import {SHELLS, type Shell, scriptFor} from '../lib/cli/completion/scripts.js'

export default class Autocomplete extends BaseCommand {
  static override summary = 'Print the script that makes bash or zsh complete commands, flags, workflow names and ids.'
  static override description = 'Without a shell, it says how to set that up.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> bash > ~/.baton.bash && echo ". ~/.baton.bash" >> ~/.bashrc',
    'eval "$(<%= config.bin %> <%= command.id %> zsh)"',
  ]
  static override args = {shell: Args.string({description: 'The shell', options: [...SHELLS], ignoreStdin: true})}

  async run(): Promise<void> {
    const {args} = await this.parse(Autocomplete)
    const {bin} = this.config
    if (args.shell) return this.print([scriptFor(args.shell as Shell, bin)])
    this.print([
      'Run the line for your shell, and then open a new one:',
      '',
      ...SHELLS.map(
        (shell) =>
          `  ${bin} autocomplete ${shell} > ~/.${bin}.${shell} && echo '. ~/.${bin}.${shell}' >> ~/.${shell}rc`,
      ),
    ])
  }
}
