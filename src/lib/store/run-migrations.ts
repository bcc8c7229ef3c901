import type {RunExecutionData} from '../engine/run-object.js'

/**
 * From format 1 to 2. In format 1, the run of an MCP call had its tool on the stack from the start, as an entry like any
 * other but with no source. Now the trigger puts it there, marked as a sub-node.
 */
export function markSubNodes({executionData, resultData: {runData}}: RunExecutionData): void {
  const stack = executionData.nodeExecutionStack
  const tool = stack.at(-1)
  if (!tool || tool.source) return
  if (stack.length > 1) stack.pop()
  else if (Object.keys(runData).some((node) => node !== tool.node)) tool.subNode = {kind: 'ai_tool', isAwaited: false}
}
