import {Flags} from '@oclif/core'

export const messageFlag = Flags.string({
  char: 'm',
  summary: 'What "history" shows beside the version.',
  helpValue: 'TEXT',
})
