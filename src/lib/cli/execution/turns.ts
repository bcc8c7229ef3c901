import type {Json} from '../../support/json.js'
import type {ItemsByPort, RunData} from '../../workflow/items.js'
import {type Tokens, tokensByModel} from '../../workflow/tokens.js'
import {plain} from '../terminal/style.js'
import {counted} from '../terminal/wording.js'
import type {Step} from './steps.js'

/** What a sub-node did: a model's tokens, or a tool's arguments and result, each cut to `maxLength` characters. */
export function turnOf({node, runs, depth}: Step, maxLength: number): string | undefined {
  const [run] = runs
  if (depth === 0 || !run) return undefined
  const tokens = tokenLines({[node]: [...runs]})
  if (tokens.length > 0 || runs.length > 1) return tokens.join('; ') || undefined
  const {inputOverride = {}, data = {}, error, executionStatus} = run
  const failure = error && plain(error.message, maxLength)
  if (!inputOverride.ai_tool) return failure ?? actionOf(inputOverride)
  const result = executionStatus === 'waiting' ? 'waiting' : (failure ?? plain(textOf(data), maxLength))
  return `${plain(textOf(inputOverride), maxLength)} → ${result}`
}

export function tokenLines(runData: RunData): string[] {
  const line = ({model, input, output, isEstimate}: Tokens): string =>
    `${plain(model, 40)}: ${isEstimate ? 'about ' : ''}${counted(input + output, 'token')} (${counted(input, 'in', 'in')}, ${counted(output, 'out', 'out')})`
  return tokensByModel(runData).map(line)
}

/** Without the wrapping that says nothing: a list of one, or a lone `response` or `query`. */
function textOf({ai_tool}: ItemsByPort): string {
  const values = (ai_tool?.[0] ?? []).map(
    ({json}): Json => (Object.keys(json).length === 1 && (json.response ?? json.query)) || json,
  )
  return JSON.stringify(values.length === 1 ? values[0] : values)
}

function actionOf({ai_memory}: ItemsByPort): string | undefined {
  const action = ai_memory?.[0]?.[0]?.json.action
  return typeof action === 'string' ? plain(action, 40) : undefined
}
