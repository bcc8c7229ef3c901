import type {CodeResult} from '../../sandbox/code-protocol.js'
import type {Json} from '../../support/json.js'
import type {CodeContext} from './context.js'
import {codeError, type RunCodeOptions, returnedValue, runCode} from './run-code.js'

/** `runCode`, or its like for Python. */
export async function runSource(context: CodeContext, source: string, options: RunCodeOptions): Promise<CodeResult[]> {
  if (!options.language?.startsWith('python')) return runCode(context, source, options)
  return (await import('./run-python.js')).runPython(context, source, options)
}

/** Runs a function body once, with the node's items as `items`, and gives what it returns. Throws what it throws. */
export async function evaluateCode(
  context: CodeContext,
  body: string,
  options: RunCodeOptions = {},
): Promise<Json | undefined> {
  const [result = {}] = await runSource(context, body, options)
  if (result.failure) throw codeError(result.failure)
  return returnedValue(result)
}
