import {jsonResponse} from '../../engine/responses.js'
import type {OnwardReply, Reception, ReplyPlan} from '../../engine/trigger.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import type {Vault} from '../../runtime/credentials/vault.js'
import type {CallerAddress} from '../../store/execution-row.js'
import {tokenFor} from '../chat/tokens.js'
import type {Outgoing} from './outgoing.js'
import type {Receipts} from './receipts.js'

/** Commits an execution and gives its id, or gives nothing if it started none. */
export type Admit = (caller: CallerAddress | undefined) => Promise<string | undefined>

/** Answers a caller as its node asks, once it is admitted. Says whether it was; if not, it is left unanswered. */
export function admitAndAnswer(
  {reply, present, receipt}: Reception & {kind: 'run'},
  receipts: Receipts,
  outgoing: Outgoing,
  callers: HeldCallers,
  admit: Admit,
): Promise<boolean> {
  outgoing.present = present
  if (!receipt) return answerByPlan(reply, outgoing, callers, admit)
  const answered = outgoing.untilAnswered()
  return answerByPlan(reply, outgoing, callers, admit).then((isAdmitted) => {
    if (isAdmitted) void answered.then((response) => receipts.keep(receipt, response))
    return isAdmitted
  })
}

/** Tells a chat's client which socket to open, once its message is admitted. Says whether it was. */
export async function admitAndInvite(outgoing: Outgoing, vault: Vault, admit: Admit): Promise<boolean> {
  const executionId = await admit(undefined)
  if (executionId === undefined) return false
  void outgoing.answer(
    jsonResponse(200, {executionStarted: true, executionId, resumeToken: tokenFor(executionId, vault)}),
  )
  return true
}

async function answerByPlan(
  reply: ReplyPlan | OnwardReply,
  outgoing: Outgoing,
  callers: HeldCallers,
  admit: Admit,
): Promise<boolean> {
  if (reply.mode === 'onReceived' || reply.mode === 'onward') {
    const id = await admit(undefined)
    if (id !== undefined) void outgoing.answer(reply.mode === 'onward' ? reply.responseFor(id) : reply.response)
    return id !== undefined
  }
  const hold = callers.hold(reply, outgoing)
  try {
    hold.executionId = await admit(hold.address)
  } finally {
    if (hold.executionId === undefined) hold.release()
  }
  if (hold.executionId !== undefined && reply.mode === 'streaming') outgoing.openStream()
  return hold.executionId !== undefined
}
