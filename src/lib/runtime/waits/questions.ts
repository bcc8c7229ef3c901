import {type AnswerLink, questionIdOf} from '../../engine/answer-links.js'
import type {Database} from '../../store/database.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {newestAttempt} from '../../store/queries/retries.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Question} from '../../workflow/question.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Versions} from '../workflows/versions.js'
import type {ResumeUrls} from './resume-urls.js'

/** A question that an execution is waiting on. A wake with this epoch answers it and no other. */
export interface OpenQuestion {
  readonly state: 'open'
  readonly id: string
  readonly executionId: string
  readonly epoch: number
  readonly waitTill: number | null
  readonly node: WorkflowNode
  readonly question: Question
}

/** A question is `coming` when its message may have gone out, and its execution has yet to pause. */
export type Standing =
  | OpenQuestion
  | {readonly state: 'coming'; readonly id: string; readonly row: ExecutionRow}
  | {readonly state: 'closed'}

const CLOSED: Standing = {state: 'closed'}

export interface QuestionParts {
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly versions: Versions
  readonly resumeUrls: ResumeUrls
}

/** What executions have asked people. */
export class Questions {
  constructor(private readonly parts: QuestionParts) {}

  async awaitedBy(row: ExecutionRow): Promise<OpenQuestion | undefined> {
    const standing = row.waitFor === 'answer' ? await this.current(row) : CLOSED
    return standing.state === 'open' ? standing : undefined
  }

  /** Of the question that a link names. A link follows its execution into a retry. */
  async standingOf(executionId: string, questionId: string): Promise<Standing> {
    const {database} = this.parts
    const attemptId = (await database.read(() => newestAttempt(executionId)))?.id ?? executionId
    const row = await database.read(() => find(attemptId))
    const standing = row && !isFinal(row.status) ? await this.current(row) : CLOSED
    return standing.state !== 'closed' && standing.id === questionId ? standing : CLOSED
  }

  async linksTo({executionId: attemptId, node, id}: OpenQuestion): Promise<AnswerLink> {
    const {database, resumeUrls} = this.parts
    const executionId = (await database.read(() => newestAttempt(attemptId)))?.firstAttempt ?? attemptId
    const url = (approved?: boolean): string => resumeUrls.forAnswer(executionId, node, id, approved)
    return {page: url(), approve: url(true), decline: url(false)}
  }

  /** Progress is saved before a message goes out, so the stored run stands at the node that asks. */
  private async current(row: ExecutionRow): Promise<Standing> {
    const {storedRuns, versions} = this.parts
    const asking = (await storedRuns.read('asking', row.id))?.result
    const node = asking?.node !== undefined && (await versions.get(row.versionId)).plan.nodes.get(asking.node)?.node
    if (!asking || !node) return CLOSED
    const {status, epoch, waitTill, question} = asking
    const id = questionIdOf(node, asking.runIndex)
    if (question && status === 'waiting')
      return {state: 'open', id, executionId: row.id, epoch, waitTill, node, question}
    const isUnderWay = status === 'new' || status === 'running'
    return isUnderWay && !asking.isSettled ? {state: 'coming', id, row: {...row, status, epoch}} : CLOSED
  }
}
