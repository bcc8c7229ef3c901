import {LockTable} from '../../transport/lock-table.js'
import type {Messages} from '../../transport/messages.js'

/**
 * A line for each workflow, in which nodes that lose the race for its static data take turns. It only saves work and
 * keeps things fair: the database decides whose change stands.
 */
export class StaticDataTurns extends LockTable {
  constructor(private readonly messages: Messages) {
    super()
    messages.on('static-data-wanted', ({sender, workflowId, ms}) => {
      if (messages.isSelf(sender)) return
      const leave = this.claim(workflowId, () => setTimeout(() => leave(), ms).unref())
    })
  }

  /** Takes a turn of this length in every other process's line, so that slow Code is not outrun for ever. */
  reserveElsewhere(workflowId: string, ms: number): void {
    this.messages.broadcast({type: 'static-data-wanted', sender: this.messages.processId, workflowId, ms})
  }
}
