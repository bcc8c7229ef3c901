import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'

/** What lets a node wait for a person. `onWait` is told until when, in epoch milliseconds. */
export function waitingFunctions(call: NodeCall, onWait: (till: number) => void): Loose {
  const {answerLink} = call.facts
  if (!answerLink) return call.lacking('putExecutionToWait', 'getSignedResumeUrl')
  return {
    putExecutionToWait: async (till: Date) => onWait(Number(till)),
    getSignedResumeUrl({approved, ...others}: Record<string, string> = {}) {
      const [other] = Object.keys(others)
      if (other !== undefined) return call.refuse(`getSignedResumeUrl with the parameter "${other}"`)
      if (approved === undefined) return answerLink.page
      return `${approved}` === 'true' ? answerLink.approve : answerLink.decline
    },
  }
}
