import groupBy from 'lodash-es/groupBy.js'
import sumBy from 'lodash-es/sumBy.js'
import uniqBy from 'lodash-es/uniqBy.js'
import type {WorkflowNode} from '../../../workflow/definition.js'
import type {Execution} from '../../api/client.js'
import {plain} from '../../terminal/style.js'
import {counted} from '../../terminal/wording.js'
import {currentNode} from '../outcome.js'
import type {Step} from '../steps.js'
import {nameLines, outputName} from './labels.js'
import {html, type Markup} from './markup.js'

const [WIDTH, HEIGHT, MARGIN, LOOP_DROP] = [160, 64, 24, 64]
const [COLUMN, ROW] = [240, 100]

type Point = readonly [x: number, y: number]

interface Link {
  readonly from: string
  readonly output: number
  readonly outputs: number
  readonly to: string
  /** Set where `from` is a sub-node, which hangs beneath its root. */
  readonly isBeneath: boolean
}

/** The workflow as the editor laid it out, with the path that the execution took. Each node links to its panel. */
export function graphOf(execution: Execution, nodes: readonly WorkflowNode[], steps: readonly Step[]): Markup {
  const links = Object.entries(execution.workflowData.connections).flatMap(([from, kinds]) =>
    Object.entries(kinds).flatMap(([kind, ports]) =>
      ports.flatMap((targets, output) =>
        (targets ?? []).map(({node: to}) => ({from, output, outputs: ports.length, to, isBeneath: kind !== 'main'})),
      ),
    ),
  )
  const places = placesOf(nodes, links)
  const [xs, ys] = [[...places.values()].map(([x]) => x), [...places.values()].map(([, y]) => y)]
  const [left, top] = [Math.min(...xs) - 2 * MARGIN, Math.min(...ys) - MARGIN]
  const [width, height] = [Math.max(...xs) + WIDTH + 2 * MARGIN - left, Math.max(...ys) + HEIGHT + LOOP_DROP - top]
  const taken = takenLinks(execution)
  const byNode = groupBy(steps, 'node')
  const stepsOf = (node: string): Step[] => (Object.hasOwn(byNode, node) ? (byNode[node] as Step[]) : [])
  const [names, current] = [nodes.map(({name}) => name), currentNode(execution)]
  // A wide graph shrinks to fit, but only so far: beyond that it scrolls.
  return html`<svg role="group" aria-label="The workflow" viewBox="${left} ${top} ${width} ${height}"
    style="max-width:${width}px;min-width:${Math.round(0.75 * width)}px">
    ${links.map((link) => edge(link, places, link.isBeneath ? stepsOf(link.from).length > 0 : taken.has(keyOf(link.from, link.output, link.to))))}
    ${nodes.map((node) => branchLabels(node, places.get(node.name) as Point, links))}
    ${nodes.map((node) => box(node, names, places.get(node.name) as Point, stepsOf(node.name), node.name === current))}
  </svg>`
}

const keyOf = (from: string, output: number, to: string): string => JSON.stringify([from, output, to])

function takenLinks({data: {resultData, executionData}}: Execution): Set<string> {
  const arrivals = [
    ...Object.entries(resultData.runData).flatMap(([node, runs]) => runs.map(({source}) => ({node, source}))),
    ...executionData.nodeExecutionStack.slice(0, 1).map(({node, source}) => ({node, source: source?.main ?? []})),
  ]
  return new Set(
    arrivals.flatMap(({node, source}) =>
      source.flatMap((from) => (from ? keyOf(from.previousNode, from.previousNodeOutput ?? 0, node) : [])),
    ),
  )
}

/** The editor's nodes are narrower than these boxes, hence the stretch. A file without positions is laid out in columns. */
function placesOf(nodes: readonly WorkflowNode[], links: readonly Link[]): Map<string, Point> {
  if (new Set(nodes.map(({position}) => `${position}`)).size === nodes.length) {
    return new Map(nodes.map(({name, position: [x, y]}) => [name, [Math.round(1.2 * x), y]]))
  }
  const targets = new Set(links.map(({to}) => to))
  const depths = new Map(nodes.flatMap(({name}) => (targets.has(name) ? [] : [[name, 0] as [string, number]])))
  for (const [name, depth] of depths)
    for (const {from, to} of links) if (from === name && !depths.has(to)) depths.set(to, depth + 1)
  const filled: number[] = []
  return new Map(
    nodes.map(({name}) => {
      const depth = depths.get(name) ?? 0
      filled[depth] = (filled[depth] ?? -1) + 1
      return [name, [depth * COLUMN, filled[depth] * ROW]]
    }),
  )
}

function edge(
  {from, output, outputs, to, isBeneath}: Link,
  places: ReadonlyMap<string, Point>,
  isTaken: boolean,
): Markup | undefined {
  const [start, end] = [places.get(from), places.get(to)]
  if (!start || !end) return undefined
  if (isBeneath) {
    const [x, y, rootX, rootY] = [start[0] + WIDTH / 2, start[1], end[0] + WIDTH / 2, end[1] + HEIGHT]
    return html`<path class="edge beneath${isTaken && ' taken'}" d="M${x} ${y} C${x} ${y - 40} ${rootX} ${rootY + 40} ${rootX} ${rootY}"/>`
  }
  const [x1, y1] = [start[0] + WIDTH, start[1] + Math.round((HEIGHT * (output + 1)) / (outputs + 1))]
  const [x2, y2] = [end[0], end[1] + HEIGHT / 2]
  const low = Math.max(start[1], end[1]) + HEIGHT + LOOP_DROP / 2
  const course =
    end[0] > start[0]
      ? `C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`
      : `C${x1 + 40} ${y1} ${x1 + 40} ${low} ${x1} ${low} H${x2} C${x2 - 40} ${low} ${x2 - 40} ${y2} ${x2} ${y2}`
  return html`<path class="edge${isTaken && ' taken'}" d="M${x1} ${y1} ${course} m-7 -4 l7 4 l-7 4"/>`
}

function branchLabels(node: WorkflowNode, [x, y]: Point, links: readonly Link[]): Markup[] {
  const own = links.filter(({from, isBeneath}) => from === node.name && !isBeneath)
  return uniqBy(own, 'output').flatMap(({output, outputs}) => {
    const [name, top] = [outputName(node, output, outputs), y + Math.round((HEIGHT * (output + 1)) / (outputs + 1))]
    return name ? html`<text class="branch" x="${x + WIDTH + 5}" y="${top - 4}">${plain(name, 12)}</text>` : []
  })
}

/** The browser scrolls to the node that has the focus, which a narrow screen would otherwise hide. */
function box(
  {name, disabled}: WorkflowNode,
  names: readonly string[],
  [x, y]: Point,
  steps: readonly Step[],
  hasFocus: boolean,
): Markup {
  const lines = nameLines(plain(name), names)
  const top = y + (lines.length > 1 ? 19 : 27)
  const [step, runs] = [steps.at(-1), sumBy(steps, (each) => each.runs.length)]
  const outcome =
    step?.items === undefined
      ? (step?.status ?? (disabled ? 'disabled' : 'not run'))
      : counted(sumBy(steps, 'items'), 'item')
  return html`<a href="#node-${names.indexOf(name)}" class="node ${step?.status ?? 'idle'}"${hasFocus && ' autofocus'}><title>${name}</title>
    <rect x="${x}" y="${y}" width="${WIDTH}" height="${HEIGHT}" rx="8"/>
    ${lines.map((line, at) => html`<text x="${x + 10}" y="${top + 16 * at}" class="name">${line}</text>`)}
    <text x="${x + 10}" y="${top + 16 * lines.length + 2}">${outcome}${runs > 1 && ` in ${runs} runs`}</text></a>`
}
