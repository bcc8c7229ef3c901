import type {Variables} from '../../config/environment.js'
import type {ExecutionFacts} from '../../expressions/scope.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {Given} from '../types.js'
import type {Turn} from './host.js'

/** The top-level domain is reserved, so these links lead nowhere. */
const ORIGIN = 'https://baton.test'

export const resumeUrlOf = (executionId: string, base = 'webhook', rest = ''): string =>
  `${ORIGIN}/${base}-waiting/${executionId}${rest}?signature=test`

const asText = (values: Given['variables'] = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, `${value}`]))

/** What expressions see of an execution in a test. Nothing of the process's own environment is among it. */
export function factsFor(
  id: string,
  mode: ExecutionMode,
  {subject: {id: workflowId, plan}, clock}: Pick<Turn, 'subject' | 'clock'>,
  given: Given & {readonly timezone: string},
): ExecutionFacts {
  const {timezone} = plan.definition.settings
  return {
    id,
    mode,
    workflowId,
    workflowIsActive: true,
    timezone: timezone && timezone !== 'DEFAULT' ? timezone : given.timezone,
    resumeUrl: resumeUrlOf(id),
    resumeFormUrl: resumeUrlOf(id, 'form'),
    answerUrl: (_node, question, approved) =>
      resumeUrlOf(id, 'webhook', `/${question}`) + (approved === undefined ? '' : `&approved=${approved}`),
    heldClock: clock,
    vars: asText(given.variables),
    env: given.env && (asText(given.env) satisfies Variables),
  }
}
