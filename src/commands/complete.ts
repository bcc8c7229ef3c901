import {Args} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {candidatesFor} from '../lib/cli/completion/candidates.js'
import {insertable, splitLine} from '../lib/cli/completion/line.js'
import {SHELLS, type Shell} from '../lib/cli/completion/scripts.js'

export default class Complete extends ApiCommand {
  static override summary =
    'List the words that could come next on a command line. The scripts of "autocomplete" call it.'
  static override hidden = true
  static override enableJsonFlag = false
  static override args = {
    shell: Args.string({options: [...SHELLS], required: true, ignoreStdin: true}),
    line: Args.string({required: true, ignoreStdin: true}),
  }

  async run(): Promise<void> {
    const {args} = await this.parse(Complete)
    const line = splitLine(args.line)
    const candidates = await candidatesFor(line, this.config.commands, (url) => this.connect({url}))
    this.print(candidates.map((candidate) => insertable(candidate, line, args.shell as Shell)))
  }
}
