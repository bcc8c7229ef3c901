import type {LossReport} from '../../http/api/losses.js'
import type {Relative, Relatives} from '../../http/api/operator.js'
import type {Execution} from '../api/client.js'
import {byStatus, plain, style} from '../terminal/style.js'
import {duration, relativeTime, shellWord} from '../terminal/wording.js'
import {AWAITED, isLimit} from './awaited.js'
import {evidenceOf, fieldLines, partLines, partsOf} from './evidence.js'
import {doubtLines, lossLines} from './losses.js'
import {currentNode} from './outcome.js'
import {timelineOf} from './timeline.js'
import {tokenLines} from './turns.js'

const MAX_CHILDREN = 6
const MAX_TEXT = 400
const LABEL_WIDTH = 9
const RELATIONS = {awaited: 'sub-workflow', detached: 'detached', error: 'error run', retry: 'retry'} as const

/** What happened, where, and what to type next. */
export function reportOf(execution: Execution, relatives: Relatives, losses: LossReport): string[] {
  const {id, status, workflowData, holders} = execution
  const evidence = evidenceOf(execution)
  const sections: [label: string, lines: string[]][] = [
    ['Error', errorLines(execution)],
    ...(evidence ? partsOf(evidence) : []).map((part): [string, string[]] => [part.label, partLines(part)]),
    ['Data', fieldLines(execution.customData)],
    ['In doubt', doubtLines(id, losses)],
    ['Lost', lossLines(id, losses)],
    ['Waits', waitLines(execution, relatives)],
    ['Tokens', tokenLines(execution.data.resultData.runData)],
    ['Held by', holders.length ? [plain(holders.slice(-4).join(', then '))] : []],
    ['Family', familyLines(id, relatives)],
    ['Next', [style.bold(plain(nextCommand(execution, relatives)))]],
  ]
  return [
    `${style.bold(`Execution ${id}`)}  ${byStatus(status)}  ${plain(workflowData.name, 60)} ${style.dim(`(${plain(workflowData.id)}, version ${plain(execution.workflowVersionId.slice(0, 8))})`)}`,
    style.dim(timesOf(execution)),
    '',
    ...timelineOf(execution),
    '',
    ...sections.flatMap(([label, lines]) =>
      lines.map((line, at) => style.dim((at ? '' : label).padEnd(LABEL_WIDTH)) + line),
    ),
  ]
}

function timesOf({mode, status, createdAt, startedAt, stoppedAt}: Execution): string {
  if (!startedAt) return `Mode ${mode}, queued ${createdAt} (${relativeTime(createdAt)})`
  const hasEnded = stoppedAt && status !== 'waiting'
  const took = hasEnded ? `, took ${duration(Date.parse(stoppedAt) - Date.parse(startedAt))}` : ''
  return `Mode ${mode}, started ${startedAt} (${relativeTime(startedAt)})${took}`
}

function errorLines(execution: Execution): string[] {
  const {error} = execution.data.resultData
  if (!error) return []
  const node = error.node?.name ?? currentNode(execution)
  const {itemIndex, parameter} = error.context ?? {}
  const place = [
    node !== undefined && `at node "${node}"`,
    itemIndex !== undefined && `item ${itemIndex}`,
    parameter && `parameter ${parameter}`,
    error.httpCode && `HTTP ${error.httpCode}`,
  ]
  const details = [place.filter(Boolean).join(', '), error.description].filter(Boolean)
  return [style.red(plain(error.message, MAX_TEXT)), ...details.map((text) => plain(text, MAX_TEXT))]
}

function waitLines(execution: Execution, {resumeUrl, sleepsUntil, question, waitsFor}: Relatives): string[] {
  if (execution.status !== 'waiting' && !sleepsUntil) return []
  const {waitFor, waitTill} = sleepsUntil ? {waitFor: 'time', waitTill: sleepsUntil} : execution
  const place = `at node "${plain(currentNode(execution))}"`
  const limit = isLimit(waitTill) && `until ${waitTill} (${relativeTime(waitTill)})`
  if (waitFor === 'children') return [`${place}, for its sub-workflows`]
  if (waitFor === 'time') return [`${place}, ${limit}`]
  const fields = question?.fields.map(({name, isRequired}) => `"${name}"${isRequired ? ' (required)' : ''}`).join(', ')
  const details = [question?.message, fields && `Fields: ${fields}`].flatMap((line) =>
    line ? plain(line, MAX_TEXT) : [],
  )
  const heading = `${place}, for ${AWAITED[waitsFor ?? 'call']}${limit ? `, ${limit}` : ''}`
  return [heading, ...details, ...(resumeUrl ? [plain(resumeUrl)] : [])]
}

function familyLines(selfId: string, {family, hasMore}: Relatives): string[] {
  const branch = ({id, status, workflowName, workflowId, relation}: Relative, own: string, below: string): string[] => {
    const role = [relation && RELATIONS[relation], id === selfId && 'this one'].filter(Boolean).join(', ')
    const children = family.filter(({parentId}) => parentId === id)
    const shown = mostTelling(children)
    const rest = children.length - shown.length
    return [
      `${style.dim(own)}${id} ${byStatus(status)} ${plain(workflowName ?? workflowId, 40)}${role && style.dim(` (${role})`)}`,
      ...shown.flatMap((child, at) =>
        at === shown.length - 1 && !rest
          ? branch(child, `${below}└ `, `${below}  `)
          : branch(child, `${below}├ `, `${below}│ `),
      ),
      ...(rest ? [style.dim(`${below}└ and ${hasMore ? 'at least ' : ''}${rest} more`)] : []),
    ]
  }
  return family[0] && family.length > 1 ? branch(family[0], '', '') : []
}

/** Of many children, those that did not simply succeed come first. */
function mostTelling(children: readonly Relative[]): Relative[] {
  const isPlain = ({status, relation}: Relative): number =>
    Number(status === 'success' && relation !== 'error' && relation !== 'retry')
  const kept = new Set(children.toSorted((a, b) => isPlain(a) - isPlain(b)).slice(0, MAX_CHILDREN))
  return children.filter((child) => kept.has(child))
}

function nextCommand(execution: Execution, {family, waitsFor}: Relatives): string {
  const {id, status, waitFor, data} = execution
  const children = family.filter(({parentId}) => parentId === id)
  const lead = children.findLast(
    (child) => child.relation === 'retry' || (waitFor === 'children' && child.status === 'waiting'),
  )
  if (lead) return `baton inspect-execution ${lead.id}`
  if (status === 'new' || status === 'running' || waitFor === 'children')
    return `baton inspect-execution ${id} --follow`
  if (status === 'waiting')
    return `baton resume ${id}${waitsFor === 'call' || waitsFor === 'chat' ? ` --input '{}'` : ''} --wait`
  if (currentNode(execution) !== undefined) return `baton resume ${id} --from-checkpoint --wait`
  const last = data.resultData.lastNodeExecuted
  return `baton inspect-execution ${id} ${last === undefined ? '--state' : `--node ${shellWord(last)}`}`
}
