import type {Hook} from '@oclif/core'
import {escapeControls} from '../../support/log.js'
import {suggestion} from '../../support/suggestion.js'

/** oclif's own plugin makes its suggestion only on a terminal, which leaves a script's log without it. */
const hook: Hook.CommandNotFound = async ({id, config}) => {
  const known = config.commands.filter(({hidden}) => !hidden).map((command) => command.id)
  // Not knowing where the command's name ends, oclif has joined its arguments to it.
  const words = id.split(':')
  const [one, two] = [words.slice(0, 1).join(':'), words.slice(0, 2).join(':')]
  const hint = (await suggestion(two, known)) || (await suggestion(one, known))
  const message = `"${words.join(' ')}" is not a ${config.bin} command.${hint} (see "${config.bin} --help")`
  process.stderr.write(`${escapeControls(message)}\n`)
  process.exitCode = 127
}

export default hook
