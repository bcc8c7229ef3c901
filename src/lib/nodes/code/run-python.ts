import {IANAZone} from 'luxon'
import {setCustomData} from '../../expressions/custom-data.js'
import {ANY, emptyNeeds, type Needs} from '../../expressions/needs.js'
import {FACTS, takeSnapshot} from '../../expressions/snapshot.js'
import type {CodeAnswer, CodeResult} from '../../sandbox/code-protocol.js'
import type {PythonJob} from '../../sandbox/interpreters/jobs.js'
import {interpret} from '../../sandbox/interpreters/pool.js'
import type {CodeContext} from './context.js'
import {keepResults, type RunCodeOptions} from './run-code.js'

/** `_('Name')` or `_node['Name']`. Without the quoted name, the node may be any. */
const OTHER_NODE = /(?<![\w.])_(?:\(|node\[)\s*(?:(["'])([^"'\\]*)\1\s*[)\]])?/g

/** Like `runCode`, for either of n8n's two kinds of Python. */
export async function runPython(
  context: CodeContext,
  source: string,
  {perItem = false, variables, language}: RunCodeOptions,
): Promise<CodeResult[]> {
  const {node, items, inputs, host, continueOnFail} = context
  const isNative = language === 'pythonNative'
  const scope = {...context.scope, inputs}
  const window = {from: 0, count: perItem ? items.length : 1, wholeInput: true}
  const staticData = !isNative && source.includes('_getWorkflowStaticData') ? await host.staticData() : undefined
  const job: PythonJob = {
    source,
    isNative,
    perItem,
    continueOnFail,
    variables,
    staticData,
    nodeName: node.name,
    snapshot: takeSnapshot(scope, isNative ? emptyNeeds() : needsOf(source), window),
    now: host.clock.now(),
    offsetMinutes: IANAZone.create(host.execution.timezone).offset(host.clock.now()) || 0,
  }
  const answer = await interpret<CodeAnswer>('python', job, host)
  for (const [key, value] of Object.entries(answer.customData ?? {})) setCustomData(scope.customData, key, value)
  return keepResults(context, answer, staticData)
}

/** What the source may read. Mentioning too much costs only time. */
function needsOf(source: string): Needs {
  const needs = emptyNeeds()
  for (const root of FACTS.keys()) if (source.includes(root.replace('$', '_'))) needs.roots.add(root)
  const members = new Set(['all', 'params'])
  if (/\.item\b|itemMatching/.test(source)) members.add('itemMatching')
  if (/\.(all|first|last)\([^)]*(,|runIndex)/.test(source)) members.add('runs')
  for (const [, , name = ANY] of source.matchAll(OTHER_NODE)) needs.nodes.set(name, members)
  return needs
}
