import type {ReplyPlan} from '../../engine/trigger.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import type {CallerAddress} from '../../store/execution-row.js'
import type {Outgoing} from './outgoing.js'

/**
 * Answers a caller by its plan, once `admit` has committed the execution whose id it gives. When it gives none,
 * nothing was started, and the caller is left unanswered.
 */
export async function admitAndAnswer(
  reply: ReplyPlan,
  outgoing: Outgoing,
  callers: HeldCallers,
  admit: (caller: CallerAddress | undefined) => Promise<string | undefined>,
): Promise<boolean> {
  if (reply.mode === 'onReceived') {
    const isAdmitted = (await admit(undefined)) !== undefined
    if (isAdmitted) outgoing.answer(reply.response)
    return isAdmitted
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
