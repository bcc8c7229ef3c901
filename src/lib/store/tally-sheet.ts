import {insertTally, replaceTally, spanStart} from './queries/tallies.js'
import type {Query} from './sql.js'
import {type EndedRun, Tally} from './tally.js'

/** By workflow, the row that this process last wrote, and what that holds. */
export type OpenTallies = Map<string, OpenTally>

interface OpenTally {
  readonly id: number
  readonly minute: number
  readonly tally: Tally
}

/**
 * The executions that end in one transaction. They are counted in that same transaction, so the counts are never behind
 * and no crash loses any, but with one statement for each workflow rather than for each execution.
 */
export class TallySheet {
  private readonly ended: EndedRun[] = []
  private readonly written: [workflowId: string, OpenTally][] = []

  constructor(private readonly open: OpenTallies) {}

  add(run: EndedRun): void {
    this.ended.push(run)
  }

  /** The last query of the transaction. */
  *save(): Query<void> {
    if (this.ended.length === 0) return
    for (const [workflowId, all] of groupBy(this.ended, (run) => run.workflowId)) {
      for (const [minute, runs] of groupBy(all, ({at}) => spanStart(at))) {
        this.written.push([workflowId, yield* this.write(workflowId, minute, runs)])
      }
    }
  }

  /** Without this, nobody knows what the rows hold, and the next transaction starts new ones. */
  noteCommitted(): void {
    for (const [workflowId, row] of this.written) this.open.set(workflowId, row)
  }

  private *write(workflowId: string, minute: number, runs: readonly EndedRun[]): Query<OpenTally> {
    const withRuns = (start: Tally): Tally => runs.reduce((tally, run) => tally.add(run), start)
    const last = this.open.get(workflowId)
    this.open.delete(workflowId)
    if (last?.minute === minute && (yield* replaceTally(last.id, withRuns(last.tally)))) return last
    const tally = withRuns(new Tally())
    return {id: (yield* insertTally(workflowId, minute, tally)) as number, minute, tally}
  }
}

function groupBy<Key>(runs: readonly EndedRun[], keyOf: (run: EndedRun) => Key): Map<Key, EndedRun[]> {
  const groups = new Map<Key, EndedRun[]>()
  for (const run of runs) {
    const group = groups.get(keyOf(run))
    if (group) group.push(run)
    else groups.set(keyOf(run), [run])
  }
  return groups
}
