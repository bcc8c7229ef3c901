import {Flags} from '@oclif/core'

/** n8n's scripts pass these. An instance has one owner here, so they choose nothing. */
const ignored = Flags.custom({hidden: true})

export const importFlags = {
  input: Flags.string({char: 'i', summary: 'A file, or a folder of .json files.', helpValue: 'PATH', required: true}),
  separate: Flags.boolean({summary: 'As in n8n: the input is a folder. baton sees that for itself.'}),
  userId: ignored(),
  projectId: ignored(),
}

export const exportFlags = {
  all: Flags.boolean({summary: 'Export them all.', exclusive: ['id']}),
  output: Flags.string({
    char: 'o',
    summary: 'The file to write, or the folder for --separate. Without it, stdout.',
    helpValue: 'PATH',
  }),
  pretty: Flags.boolean({summary: 'Indent the JSON.'}),
  separate: Flags.boolean({summary: 'Write each to a file of its own, named by its id.', dependsOn: ['output']}),
  backup: Flags.boolean({summary: 'Short for --all --pretty --separate.', dependsOn: ['output'], exclusive: ['id']}),
  projectId: ignored(),
}
