import {isJsonObject, type JsonObject} from '../support/json.js'
import type {NodeRun, RunData} from './items.js'

export interface Tokens {
  readonly model: string
  readonly input: number
  readonly output: number
  /** Set where the service gave no counts, so that the model's node has made its own. */
  readonly isEstimate: boolean
}

/** What a run of a model's node has used. Where the run does not name the model, the node's name stands for it. */
export function tokensOf(node: string, {data, inputOverride}: NodeRun): Tokens | undefined {
  const {tokenUsage, tokenUsageEstimate} = data?.ai_languageModel?.[0]?.[0]?.json ?? {}
  const usage = tokenUsage ?? tokenUsageEstimate
  if (!isJsonObject(usage)) return undefined
  const {options} = inputOverride?.ai_languageModel?.[0]?.[0]?.json ?? {}
  const {model, model_name, modelName}: JsonObject = isJsonObject(options) ? options : {}
  return {
    model: [model, model_name, modelName].find((name) => typeof name === 'string') ?? node,
    input: Number(usage.promptTokens) || 0,
    output: Number(usage.completionTokens) || 0,
    isEstimate: !tokenUsage,
  }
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
