import type {Effect} from '../../../engine/host.js'
import {isJsonObject} from '../../../support/json.js'

/** Where vendors take a prompt, or a text to embed or rank. */
const ASKING =
  /\/(chat|completions|responses|messages|generate|embed|embeddings|rerank|generations|speech|moderations)$/
/** These say by their path alone that a model is asked. */
const NAMING = [
  /\/chat\/completions$/,
  /\/audio\/(transcriptions|translations)$/,
  /\/deployments\/[^/]+\/embeddings$/,
  /\/models\/[^/]+:(\w*generateContent|\w*embedContents?|predict)$/i,
  /^\/model\/[^/]+\/(converse|invoke)[\w-]*$/,
]

/** The effect of a request that only asks a model, which costs money to repeat but changes nothing. */
export function modelEffect(method: string, url: URL, body: unknown): Effect | undefined {
  const isAsking =
    NAMING.some((path) => path.test(url.pathname)) || (ASKING.test(url.pathname) && modelIn(body) !== undefined)
  return method === 'POST' && isAsking ? {label: `Asking a model at ${url.origin}`, isRepeatable: true} : undefined
}

export function modelIn(body: unknown): string | undefined {
  return isJsonObject(body) && typeof body.model === 'string' ? body.model : undefined
}
