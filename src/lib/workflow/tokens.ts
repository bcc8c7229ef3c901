import {isJsonObject, type JsonObject} from '../support/json.js'
import type {NodeRun, RunData} from './items.js'

export interface Tokens {
  readonly model: string
  readonly input: number
  readonly output: number
  /** Set where the service gave no counts, so that the model's node has made its own. */
  readonly isEstimate: boolean
}

/** What a run of a model's or a vendor's node has used. Where the run names no model, the node's name stands for it. */
export function tokensOf(node: string, {data, metadata}: NodeRun): Tokens | undefined {
  const {model = node, tokenUsage: own} = metadata ?? {}
  if (own) return {model, input: own.inputTokens, output: own.outputTokens, isEstimate: false}
  const {tokenUsage, tokenUsageEstimate} = data?.ai_languageModel?.[0]?.[0]?.json ?? {}
  const usage = tokenUsage ?? tokenUsageEstimate
  if (!isJsonObject(usage)) return undefined
  const [input, output] = [Number(usage.promptTokens) || 0, Number(usage.completionTokens) || 0]
  return {model, input, output, isEstimate: !tokenUsage}
}

/** The model that a node's evaluated parameters choose, under any of the names that vendors' nodes have for that. */
export function modelNamedIn({model, modelName, modelId}: JsonObject = {}): string | undefined {
  const chosen = model ?? modelName ?? modelId
  const name = isJsonObject(chosen) ? chosen.value : chosen
  return typeof name === 'string' && name ? name : undefined
}

export function tokensByModel(runData: RunData): Tokens[] {
  const totals = new Map<string, Tokens>()
  for (const used of Object.entries(runData).flatMap(([node, runs]) =>
    runs.flatMap((run) => tokensOf(node, run) ?? []),
  )) {
    const {model} = used
    const {input = 0, output = 0, isEstimate = false} = totals.get(model) ?? {}
    totals.set(model, {
      model,
      input: input + used.input,
      output: output + used.output,
      isEstimate: isEstimate || used.isEstimate,
    })
  }
  return [...totals.values()]
}
