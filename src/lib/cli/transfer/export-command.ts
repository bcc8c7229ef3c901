import {join} from 'node:path'
import {BatonError} from '../../support/errors.js'
import {ApiCommand} from '../bases/api-command.js'
import {wrongUsage} from '../bases/base-command.js'
import {writeOutput} from '../terminal/output-file.js'
import {counted, toJson} from '../terminal/wording.js'

interface ExportFlags {
  readonly id?: string
  readonly all: boolean
  readonly backup: boolean
  readonly pretty: boolean
  readonly separate: boolean
  readonly output?: string
}

/** Writes records as n8n does: one file holds an array, and each separate file a bare object. */
export abstract class ExportCommand extends ApiCommand {
  protected assertChosen({id, all, backup}: ExportFlags): void {
    if (!id && !all && !backup) throw wrongUsage('Give --id, --all or --backup.')
  }

  /** Gives the result for `--json`: the files written or, without `--output`, the records. */
  protected async deliver(records: readonly {id: string}[], noun: string, flags: ExportFlags): Promise<object> {
    if (records.length === 0) throw new BatonError('notFound', 'nothing-to-export', `There is no ${noun} to export.`)
    const {output, backup, pretty, separate} = flags
    const indent = pretty || backup ? 2 : 0
    if (!output) {
      this.print([toJson(records, indent)])
      return records
    }
    const files: [string, unknown][] =
      separate || backup
        ? records.map((record) => [join(output, `${encodeURIComponent(record.id)}.json`), record])
        : [[output, records]]
    for (const [file, content] of files) await writeOutput(file, `${toJson(content, indent)}\n`)
    this.note(`Exported ${counted(records.length, noun)} to ${output}.`)
    return {files: files.map(([file]) => file)}
  }
}
