import {setTimeout as sleep} from 'node:timers/promises'
import type {RunOutcome} from '../../http/api/operator.js'
import {BatonError} from '../../support/errors.js'
import {type ApiClient, path} from '../api/client.js'
import type {InputLine, InputLines} from '../terminal/input-lines.js'
import {LiveView, progressBar} from '../terminal/live-view.js'
import {counted} from '../terminal/wording.js'

const BATCH = 500
const BACKLOG_PAUSE_MS = 1000

export interface RunOptions {
  readonly priority?: number
  readonly key?: string
  readonly keep?: boolean
}

/**
 * Starts an execution for each line, and gives their ids in order, a batch at a time. A line's key is the given one
 * with the line's place among those that are not blank, so that a repeat starts only what the first try did not.
 */
export async function* enqueueEach(
  api: ApiClient,
  workflowId: string,
  {groups, total}: InputLines,
  options: RunOptions,
): AsyncGenerator<string[]> {
  const progress = new LiveView(process.stderr)
  let started = 0
  try {
    for await (const group of groups) {
      for (let at = 0; at < group.length; at += BATCH) {
        const lines = group.slice(at, at + BATCH)
        const outcomes = await start(api, workflowId, lines, started, options)
        const ids = outcomes.flatMap((outcome) => ('executionId' in outcome ? outcome.executionId : []))
        started += ids.length
        progress.clear()
        yield ids
        for (const [index, outcome] of outcomes.entries()) {
          if ('code' in outcome)
            throw new BatonError('failed', outcome.code, `Line ${lines[index]?.number}: ${outcome.message}`)
        }
        const count = counted(started, 'execution')
        progress.draw([total ? `${progressBar(started / total)} ${count} of ${counted(total, 'line')}` : count])
      }
    }
  } catch (error) {
    if (!(error instanceof BatonError) || started === 0) throw error
    const message = `${error.message.replace(/\.$/, '')}. ${counted(started, 'execution has', 'executions have')} been started.`
    throw new BatonError(error.refusal, error.code, message, {cause: error})
  } finally {
    progress.clear()
  }
}

/** A full backlog is back-pressure: the lines that it turned away are offered again. */
async function start(
  api: ApiClient,
  workflowId: string,
  lines: readonly InputLine[],
  before: number,
  {key, ...options}: RunOptions,
): Promise<RunOutcome[]> {
  const outcomes: RunOutcome[] = []
  let due = lines.map(({items}, at) => ({at, run: {...options, input: items, key: key && `${key}#${before + at + 1}`}}))
  for (;;) {
    const answers = await api.post<RunOutcome[]>(
      path`/workflows/${workflowId}/runs`,
      due.map(({run}) => run),
    )
    due = due.filter(({at}, index) => {
      const answer = answers[index] as RunOutcome
      outcomes[at] = answer
      return 'code' in answer && answer.code === 'backlog-full'
    })
    if (due.length === 0) return outcomes
    await sleep(BACKLOG_PAUSE_MS)
  }
}
