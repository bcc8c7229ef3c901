import {isJsonObject, type Json} from '../../../support/json.js'
import type {WorkflowNode} from '../../../workflow/definition.js'

const LINE_LENGTH = 19

/** The editor's names for the outputs of the nodes that have several. */
function outputNames({type, typeVersion, parameters}: WorkflowNode): (string | undefined)[] {
  switch (type.replace('n8n-nodes-base.', '')) {
    case 'if':
      return ['true', 'false']
    case 'filter':
      return ['kept']
    case 'splitInBatches':
      return typeVersion >= 3 ? ['done', 'loop'] : ['loop', 'done'].slice(0, typeVersion)
    case 'compareDatasets':
      return ['in A only', 'same', 'different', 'in B only']
    case 'switch':
      return switchOutputNames(parameters.mode === 'expression' ? undefined : parameters.rules, parameters.options)
    default:
      return ['success']
  }
}

function switchOutputNames(rules: Json | undefined, options: Json | undefined): string[] {
  const list = isJsonObject(rules) ? (rules.values ?? rules.rules) : undefined
  if (!Array.isArray(list)) return []
  const names = list.map((rule, at) => (isJsonObject(rule) && rule.outputKey ? `${rule.outputKey}` : `output ${at}`))
  const hasFallback = isJsonObject(options) && options.fallbackOutput === 'extra'
  return hasFallback ? [...names, `${options.renameFallbackOutput || 'fallback'}`] : names
}

/** Nothing for a node with one output, which needs no name. */
export function outputName(node: WorkflowNode, output: number, outputs: number): string | undefined {
  const names = outputNames(node)
  const hasErrorOutput = node.onError === 'continueErrorOutput'
  if (outputs < 2 && names.length < 2 && !hasErrorOutput) return undefined
  if (hasErrorOutput && output > 0 && output === Math.max(names.length, outputs - 1)) return 'error'
  if (node.type === 'n8n-nodes-base.filter' && output === 1) return 'discarded'
  return (names[0] === 'success' && !hasErrorOutput ? undefined : names[output]) ?? `output ${output}`
}

/** A name on one line or two. A longer one shows its start, and then where it departs from the name most like it. */
export function nameLines(name: string, others: readonly string[]): string[] {
  const letters = [...name]
  const piece = (from: number, length: number): string => letters.slice(from, from + length).join('')
  if (letters.length <= LINE_LENGTH) return [name]
  const space = letters.lastIndexOf(' ', LINE_LENGTH)
  const cut = space > 0 && letters.length - space - 1 <= LINE_LENGTH ? space : LINE_LENGTH
  const rest = piece(cut, letters.length).trim()
  if ([...rest].length <= LINE_LENGTH) return [piece(0, cut), rest]
  const shared = Math.max(0, ...others.filter((other) => other !== name).map((other) => sharedLength(letters, other)))
  const tail = letters.length - LINE_LENGTH + 1
  const isInTheMiddle = shared >= LINE_LENGTH && shared < tail
  return [piece(0, LINE_LENGTH), isInTheMiddle ? `…${piece(shared, LINE_LENGTH - 2)}…` : `…${piece(tail, LINE_LENGTH)}`]
}

function sharedLength(letters: readonly string[], other: string): number {
  const theirs = [...other]
  const differsAt = letters.findIndex((letter, at) => letter !== theirs[at])
  return differsAt < 0 ? letters.length : differsAt
}
