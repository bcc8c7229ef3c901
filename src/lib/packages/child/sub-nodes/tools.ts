import {isJsonObject, type Json, type JsonObject, parseJson} from '../../../support/json.js'
import {isApproved} from '../../approved.js'
import type {Loose} from '../classes.js'
import type {NodeCall} from '../node-call.js'
import {StructuredToolkit} from '../stand-ins.js'
import {unseenEffect} from '../unseen.js'
import type {Root, SubNode} from './root.js'
import {described, libraryFor, objectOf, type Schema, schemaOf} from './schemas.js'

type ToolFunction = (given: Json, ...rest: unknown[]) => Promise<unknown>

/** As much of a LangChain tool as baton reads or replaces. */
interface Tool {
  readonly name: string
  readonly description: string
  readonly schema: Schema
  metadata?: Loose
  func?: ToolFunction
  _call?: ToolFunction
  invoke(given: unknown): Promise<unknown>
}

interface ToolLibrary {
  readonly DynamicStructuredTool: new (fields: Loose) => Tool
}

const toolsIn = (given: unknown): Tool[] => (given instanceof StructuredToolkit ? given.tools : [given as Tool])

/** What a sub-node has supplied as a tool or a toolkit, made to be run as an effect or by the engine. */
export function suppliedTool(root: Root, {call, isBuiltIn}: SubNode, supplied: unknown, itemIndex: number): unknown {
  const {name: node} = call.facts.node
  for (const tool of toolsIn(supplied)) {
    tool.metadata = {...tool.metadata, sourceNodeName: node}
    if (isBuiltIn) tool.func = byEngine(root, node, itemIndex)
    else makeEffect(root, call, tool)
  }
  return supplied
}

/** A node that the engine runs, as a tool. One that asks for approval gives the tools that it guards. */
export async function engineTool(
  root: Root,
  node: string,
  itemIndex: number,
  gated: () => Promise<unknown[]>,
): Promise<unknown> {
  const facts = await root.parent.call('describeTool', node)
  const {DynamicStructuredTool} = libraryFor<ToolLibrary>(root.call, '@langchain/core/tools')
  const [schema, func] = [schemaOf(root.call, facts), byEngine(root, node, itemIndex)]
  const {name, description} = facts
  const metadata = {sourceNodeName: node}
  if (!facts.isApproval) return new DynamicStructuredTool({name, description, schema, func, metadata})

  const guard = (tool: Tool): Tool =>
    new DynamicStructuredTool({
      name: tool.name,
      description: tool.description,
      schema: objectOf(root.call, {
        toolParameters: described(tool.schema, 'The arguments for the tool itself'),
        hitlParameters: described(schema, 'The arguments for the message that asks a person for approval'),
      }),
      metadata: {...metadata, gatedToolNodeName: tool.metadata?.sourceNodeName, originalSchema: tool.schema},
      // Only a root that calls its tools itself gets here.
      async func({toolParameters, hitlParameters}: {toolParameters: Json; hitlParameters: JsonObject}) {
        const answer = await func({...hitlParameters, toolParameters, tool: tool.name})
        return isApproved([parseJson(`${answer}`)].flat()[0])
          ? tool.invoke(toolParameters)
          : 'The person who was asked did not approve this call.'
      },
    })
  return new StructuredToolkit((await gated()).flatMap(toolsIn).map(guard))
}

function byEngine(root: Root, node: string, itemIndex: number): ToolFunction {
  return async (given) => {
    await root.untilAnswered()
    const call = {node, itemIndex, arguments: isJsonObject(given) ? given : {input: given}}
    return root.parent.call('runTool', {...call, standing: root.standing})
  }
}

/** The innermost function is replaced, as the layers around it check arguments and record the run. */
function makeEffect(root: Root, call: NodeCall, tool: Tool): void {
  const method = tool.func ? 'func' : '_call'
  const own: ToolFunction = tool.func ?? Object.getPrototypeOf(tool)._call
  const {name: node} = call.facts.node
  const effect = unseenEffect(call) ?? {label: `Using the tool ${node}`, isRepeatable: true}
  tool[method] = function (this: Tool, given, ...rest) {
    return root.perform({...effect, lane: [node, tool.name, given], request: given}, async () => {
      const result = await own.call(this, given, ...rest)
      // A tool that is cut off may say so as its result, which must not be saved as one.
      call.signal.throwIfAborted()
      return result
    })
  }
}
