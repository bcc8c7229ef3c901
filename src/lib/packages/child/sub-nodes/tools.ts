import {isJsonObject, type Json, type JsonObject, parseJson} from '../../../support/json.js'
import type {ToolFacts} from '../../protocol.js'
import type {Loose} from '../classes.js'
import type {NodeCall} from '../node-call.js'
import {StructuredToolkit} from '../stand-ins.js'
import {unseenEffect} from '../unseen.js'
import type {Root, SubNode} from './root.js'

type ToolFunction = (given: Json, ...rest: unknown[]) => Promise<unknown>

/** As much of a LangChain tool as baton reads or replaces. */
interface Tool {
  readonly name: string
  readonly description: string
  readonly schema: ZodType
  metadata?: Loose
  func?: ToolFunction
  _call?: ToolFunction
  invoke(given: unknown): Promise<unknown>
}

interface ZodType {
  describe(text: string): ZodType
}

interface Libraries {
  readonly DynamicStructuredTool: new (fields: Loose) => Tool
  readonly z: {object(shape: Loose): ZodType}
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
  const {DynamicStructuredTool, z} = librariesOf(root.call)
  const [schema, func] = [schemaOf(root.call, facts), byEngine(root, node, itemIndex)]
  const {name, description} = facts
  if (!facts.isApproval)
    return new DynamicStructuredTool({name, description, schema, func, metadata: {sourceNodeName: node}})

  const guard = (tool: Tool): Tool =>
    new DynamicStructuredTool({
      name: tool.name,
      description: tool.description,
      schema: z.object({
        toolParameters: tool.schema.describe('The arguments for the tool itself'),
        hitlParameters: schema.describe('The arguments for the message that asks a person for approval'),
      }),
      metadata: {sourceNodeName: node, gatedToolNodeName: tool.metadata?.sourceNodeName, originalSchema: tool.schema},
      // Only a root that calls its tools itself gets here.
      async func({toolParameters, hitlParameters}: {toolParameters: Json; hitlParameters: JsonObject}) {
        const answer = await func({...hitlParameters, toolParameters, tool: tool.name})
        return isApproved(`${answer}`)
          ? tool.invoke(toolParameters)
          : 'The person who was asked did not approve this call.'
      },
    })
  return new StructuredToolkit((await gated()).flatMap(toolsIn).map(guard))
}

function isApproved(answer: string): boolean {
  const [first] = [parseJson(answer)].flat()
  return isJsonObject(first) && (isJsonObject(first.data) ? first.data : first).approved === true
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

/** With the root's own Zod, as roots look into a schema. */
function schemaOf(root: NodeCall, {parameters, inputSchema}: ToolFacts): ZodType {
  const {library} = root
  if (!library) return inputSchema as unknown as ZodType
  const found: Parameters<typeof library.traverseNodeParameters>[1] = []
  library.traverseNodeParameters(parameters, found)
  // A key may be used again without repeating what it is.
  const fullestLast = found.toSorted((a, b) => Number(Boolean(a.description)) - Number(Boolean(b.description)))
  const byKey = new Map([...found, ...fullestLast].map((argument) => [argument.key, argument]))
  const fields = [...byKey].map(([key, argument]) => [key, library.generateZodSchema(argument)])
  return librariesOf(root).z.object(Object.fromEntries(fields))
}

function librariesOf(root: NodeCall): Libraries {
  const [tools, zod] = ['@langchain/core/tools', 'zod'].map((name) =>
    root.loader.dependency<Loose>(root.facts.type, name),
  )
  if (!tools || !zod) throw root.failure('A node can be a tool only for a package that brings @langchain/core and zod')
  return {DynamicStructuredTool: tools.DynamicStructuredTool, z: zod.z} as Libraries
}
