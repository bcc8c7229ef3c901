import type {HttpSettings} from '../../config/http.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Vault} from '../credentials/vault.js'

/** What the signature of a link to a question covers. */
export interface SignedAnswer {
  readonly executionId: string
  /** As the path names it: by its id, if it has one. */
  readonly node: string
  readonly questionId: string
  readonly approved: boolean | undefined
}

const VERDICTS = new Map<unknown, boolean | undefined>([
  [undefined, undefined],
  ['true', true],
  ['false', false],
])

const textOf = ({executionId, node, questionId, approved}: SignedAnswer): string =>
  `answer ${JSON.stringify([executionId, node, questionId, approved])}`

/**
 * The addresses at which a waiting execution is resumed. One signature serves all of an execution's Wait nodes, and
 * each answer to a question has its own.
 */
export class ResumeUrls {
  constructor(
    private readonly settings: HttpSettings,
    private readonly vault: Vault,
  ) {}

  for(executionId: string, base: 'webhook' | 'form', suffix = ''): string {
    const {publicUrl, paths} = this.settings
    const path = base === 'form' ? paths.formWaiting : paths.webhookWaiting
    const rest = suffix && `/${suffix.split('/').map(encodeURIComponent).join('/')}`
    return `${publicUrl}/${path}/${executionId}${rest}?signature=${this.vault.sign(executionId, `resume ${executionId}`)}`
  }

  isSigned(executionId: string, signature: string): boolean {
    return this.vault.verify(executionId, `resume ${executionId}`, signature)
  }

  /** Where the person who fills in a form is sent. It opens that form's pages, and resumes no other Wait. */
  forPages(executionId: string): string {
    const {publicUrl, paths} = this.settings
    return `${publicUrl}/${paths.formWaiting}/${executionId}?signature=${this.vault.sign(executionId, `pages ${executionId}`)}`
  }

  isSignedForPages(executionId: string, signature: string): boolean {
    return this.vault.verify(executionId, `pages ${executionId}`, signature)
  }

  forAnswer(executionId: string, {id, name}: WorkflowNode, questionId: string, approved?: boolean): string {
    const {publicUrl, paths} = this.settings
    // A name may hold what would end a link in a chat message.
    const node = id && /^[\w-]+$/.test(id) ? id : Buffer.from(name).toString('hex', 0, 16)
    const signature = this.vault.sign(executionId, textOf({executionId, node, questionId, approved}))
    const query = `${approved === undefined ? '' : `approved=${approved}&`}question=${questionId}&signature=${signature}`
    return `${publicUrl}/${paths.webhookWaiting}/${executionId}/${node}?${query}`
  }

  /** Gives nothing for a link that has been altered. Parameters that a mail service has added are ignored. */
  answerIn(executionId: string, node: string, {question, approved, signature}: JsonObject): SignedAnswer | undefined {
    if (typeof question !== 'string' || typeof signature !== 'string' || !VERDICTS.has(approved)) return undefined
    const answer = {executionId, node, questionId: question, approved: VERDICTS.get(approved)}
    // WhatsApp's message puts a link between underscores, and a client may take the second for part of it.
    return this.vault.verify(executionId, textOf(answer), signature.replace(/_$/, '')) ? answer : undefined
  }
}
