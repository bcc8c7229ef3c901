import type {LossReport} from '../../../http/api/losses.js'
import type {WorkflowNode} from '../../../workflow/definition.js'
import type {Item, NodeRun} from '../../../workflow/items.js'
import type {Execution} from '../../api/client.js'
import {plain} from '../../terminal/style.js'
import {counted, duration} from '../../terminal/wording.js'
import {type EvidencePart, fieldLines, partsOf} from '../evidence.js'
import {doubtLines, lossLines} from '../losses.js'
import {currentNode, failureOf} from '../outcome.js'
import {itemCount, type Step, stepsOf} from '../steps.js'
import {tokenLines, turnOf} from '../turns.js'
import {graphOf} from './graph.js'
import {outputName} from './labels.js'
import {html, type Markup} from './markup.js'
import {STYLES} from './styles.js'

// Limits that keep the page quick to open. "inspect-execution --node" gives everything.
const MAX_RUNS = 20
const MAX_ITEMS = 100
const MAX_ITEM_LENGTH = 20_000
const MAX_TURN_TEXT = 200

/** One page that needs no script and loads nothing. */
export function pageOf(execution: Execution, losses: LossReport): string {
  const {id, status, mode, createdAt, startedAt, holders, workflowData, data} = execution
  const nodes = workflowData.nodes.filter(({type}) => type !== 'n8n-nodes-base.stickyNote')
  const steps = stepsOf(execution)
  const focus = currentNode(execution) ?? data.resultData.lastNodeExecuted
  const failure = failureOf(execution)
  const focusAt = nodes.findIndex(({name}) => name === focus)
  const runs = new Map(Object.entries(data.resultData.runData))
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Execution ${id}: ${workflowData.name}</title>
<style>${STYLES}</style>
<h1>${workflowData.name} <small>execution ${id}</small> <span class="status ${status}">${status}</span></h1>
<p class="faint">Version ${execution.workflowVersionId.slice(0, 8)}, mode ${mode}, ${startedAt ? `started ${startedAt}` : `queued ${createdAt}`}${holders.length > 0 && `, held by ${holders.join(', then ')}`}</p>
${failure && html`<p class="fault ${status}">${failure}${focusAt >= 0 && html` <a href="#node-${focusAt}">Go to the node</a>`}</p>`}
${listCard('In doubt', doubtLines(id, losses))}
${listCard('Lost', lossLines(id, losses))}
${listCard('Tokens', tokenLines(data.resultData.runData))}
<div class="card">${graphOf(execution, nodes, steps)}</div>
<div class="halves">
<div><div class="card"><h2>Timeline</h2>${timeline(steps, nodes)}</div>
${listCard('Custom data', fieldLines(execution.customData))}</div>
<div class="card panels">${nodes.map((node, index) => panel(node, index, runs.get(node.name) ?? [], node.name === focus))}</div>
</div>
</html>
`.text
}

function listCard(title: string, lines: readonly string[]): Markup | false {
  return lines.length > 0 && html`<div class="card"><h2>${title}</h2><pre>${lines.join('\n')}</pre></div>`
}

function timeline(steps: readonly Step[], nodes: readonly WorkflowNode[]): Markup {
  const origin = Math.min(...steps.map(({start}) => start))
  const span = Math.max(1, ...steps.map(({end}) => end - origin))
  const percent = (ms: number): string => `${((100 * ms) / span).toFixed(2)}%`
  const indexes = new Map(nodes.map(({name}, index) => [name, index]))
  const row = (step: Step): Markup => {
    const {node, status, runs, start, end, busyMs, items, depth} = step
    const [turn, indent] = [turnOf(step, MAX_TURN_TEXT), `padding-left:${6 + 16 * depth}px`]
    return html`<tr class="${status}">
      <td style="${indent}"><a href="#node-${indexes.get(node)}">${plain(node)}</a>${runs.length > 1 && ` ×${runs.length}`}</td>
      <td class="track"><div class="bar" style="margin-left:${percent(start - origin)};width:${percent(end - start)}"></div></td>
      <td>${duration(busyMs)}</td><td>${items === undefined ? status : depth === 0 && counted(items, 'item')}</td></tr>
      ${turn && html`<tr><td class="turn faint" colspan="4" style="${indent}">${turn}</td></tr>`}`
  }
  return html`<table>${steps.map(row)}</table>`
}

function panel(node: WorkflowNode, index: number, runs: readonly NodeRun[], isFirst: boolean): Markup {
  const {name, type} = node
  const skipped = Math.max(0, runs.length - MAX_RUNS)
  return html`<section id="node-${index}" class="panel${isFirst && ' first'}">
    <h2>${name} <small>${type}</small></h2>
    ${runs.length === 0 && html`<p class="faint">No run of this node was saved.</p>`}
    ${skipped > 0 && html`<p class="faint">The first ${counted(skipped, 'run')} are left out.</p>`}
    ${runs.slice(skipped).map((run, at) => runDetails(node, run, skipped + at + 1, runs.length))}
  </section>`
}

function runDetails(node: WorkflowNode, run: NodeRun, number: number, total: number): Markup {
  const outputs = Object.values(run.data ?? {}).flatMap((ports) => ports ?? [])
  const asked = Object.values(run.inputOverride ?? {}).flatMap((ports) => ports?.[0] ?? [])
  return html`<details${number === total && ' open'}>
    <summary>Run ${number}: ${run.executionStatus}, ${counted(itemCount(run) ?? 0, 'item')}, ${duration(run.executionTime)}</summary>
    ${asked.length > 0 && [html`<p class="faint">Asked</p>`, asked.slice(0, MAX_ITEMS).map(itemBlock), html`<p class="faint">Gave</p>`]}
    ${run.error && html`<p class="fault error">${[run.error.message, run.error.description].filter(Boolean).join('\n')}</p>`}
    ${run.metadata?.evidence && partsOf(run.metadata.evidence).map(evidenceBlock)}
    ${outputs.map((items, output) => [
      outputs.length > 1 &&
        html`<p class="faint">${outputName(node, output, outputs.length)}: ${counted(items?.length ?? 0, 'item')}</p>`,
      items?.slice(0, MAX_ITEMS).map(itemBlock),
      (items?.length ?? 0) > MAX_ITEMS && html`<p class="faint">Only the first ${MAX_ITEMS} are shown.</p>`,
    ])}
  </details>`
}

function evidenceBlock({label, heading, headers, content}: EvidencePart): Markup {
  const fields = Object.entries(headers ?? {}).map(([name, value]) => `${name}: ${value}`)
  const body = typeof content === 'string' ? content : JSON.stringify(content, null, 2)
  const text = [[heading ?? [], fields].flat().join('\n'), body].filter(Boolean).join('\n\n')
  return html`<p class="faint">${label}</p><pre>${text}</pre>`
}

function itemBlock({json, binary = {}}: Item): Markup {
  const text = JSON.stringify(json, null, 2)
  const files = Object.entries(binary).map(
    ([key, {fileName, mimeType, fileSize}]) => `\n${key}: ${[fileName, mimeType, fileSize].filter(Boolean).join(', ')}`,
  )
  return html`<pre>${text.slice(0, MAX_ITEM_LENGTH)}${text.length > MAX_ITEM_LENGTH && '…'}${files}</pre>`
}
