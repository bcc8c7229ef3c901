import {chain, type Instance, nodes} from '../test/helpers/instance.js'

type Node = ReturnType<typeof nodes.node>
/** A link from a node's output to another's input. */
type Link = [from: string, output: number, to: string, input?: number]

/** A workflow, with what to send as request number `n` and the answer that it must get. */
export interface Workload {
  readonly nodes: (childId: string) => Node[]
  /** Without them, each node feeds the next. */
  readonly links?: Link[]
  readonly child?: Node[]
  readonly subNodes?: {readonly root: string; readonly byKind: Record<string, Node>}
  readonly settings?: object
  request(n: number, size: number): {input: object; answer: object}
}

export interface Deployed extends Workload {
  readonly path: string
  readonly workflowIds: string[]
}

const {node, hook, respond, called, sub} = nodes
const range = <T>(length: number, make: (index: number) => T): T[] => Array.from({length}, (_, index) => make(index))
export const between = (...middle: Node[]): Node[] => [hook('responseNode'), ...middle, respond()]
const gather = (field: string): Node =>
  node('Gather', 'aggregate', 1, {fieldsToAggregate: {fieldToAggregate: [{fieldToAggregate: field}]}})
const spread = node('Split', 'splitOut', 1, {fieldToSplitOut: 'body.values', options: {destinationFieldName: 'value'}})

export function set(nodeName: string, ...fields: [name: string, type: string, value: string | number][]): Node {
  const assignments = fields.map(([name, type, value]) => ({id: name, name, type, value}))
  return node(nodeName, 'set', 3.4, {assignments: {assignments}, options: {}})
}

function positive(name: string, type: string, leftValue: string): Node {
  const conditions = [{id: name, leftValue, rightValue: 0, operator: {type: 'number', operation: 'gt'}}]
  const options = {caseSensitive: true, typeValidation: 'strict', version: 2}
  return node(name, type, 2.2, {conditions: {options, combinator: 'and', conditions}, options: {}})
}

export const WORKLOADS = {
  /** Two expressions. */
  echo: {
    nodes: () =>
      between(
        set(
          'Set',
          ['twice', 'number', '={{ $json.body.n * 2 }}'],
          ['name', 'string', '={{ $json.body.name.toUpperCase() }}'],
        ),
      ),
    request: (n) => ({input: {n, name: `shop-${n}`}, answer: {twice: 2 * n, name: `SHOP-${n}`}}),
  },
  /** Prices an order of 20 lines, with a branch and a merge. */
  pipeline: {
    nodes: () =>
      between(
        positive('If', 'if', '={{ $json.body.n % 3 }}'),
        set('Full', ['rate', 'number', 10], ['lines', 'array', '={{ $json.body.lines }}']),
        set('Reduced', ['rate', 'number', 8], ['lines', 'array', '={{ $json.body.lines }}']),
        node('Split', 'splitOut', 1, {
          fieldToSplitOut: 'lines',
          include: 'allOtherFields',
          options: {destinationFieldName: 'line'},
        }),
        positive('Filter', 'filter', '={{ $json.line.count }}'),
        set('Price', ['amount', 'number', '={{ $json.line.count * $json.line.price * $json.rate }}']),
        gather('amount'),
        set('Order', ['order', 'string', '=No. {{ $json.body.n }}']),
        node('Merge', 'merge', 3, {mode: 'combine', combineBy: 'combineByPosition', options: {}}),
      ),
    links: [
      ['Hook', 0, 'If'],
      ['Hook', 0, 'Order'],
      ['If', 0, 'Full'],
      ['If', 1, 'Reduced'],
      ['Full', 0, 'Split'],
      ['Reduced', 0, 'Split'],
      ['Split', 0, 'Filter'],
      ['Filter', 0, 'Price'],
      ['Price', 0, 'Gather'],
      ['Gather', 0, 'Merge'],
      ['Order', 0, 'Merge', 1],
      ['Merge', 0, 'Respond'],
    ],
    request(n) {
      const lines = range(20, (index) => ({sku: `sku-${index}`, count: (n + index) % 4, price: n + index}))
      const amount = lines.filter(({count}) => count > 0).map(({count, price}) => count * price * (n % 3 ? 10 : 8))
      return {input: {n, lines}, answer: {amount, order: `No. ${n}`}}
    },
  },
  /** A Code node. */
  code: {
    nodes: () => between(nodes.code(`return [{json: {digits: [...String($input.first().json.body.n)].reverse()}}]`)),
    request: (n) => ({input: {n}, answer: {digits: [...`${n}`].reverse()}}),
  },
  /** An awaited sub-workflow. Parent and child are both saved, and count as one. */
  subflow: {
    child: [called(), set('Set', ['next', 'number', '={{ $json.body.n + 1 }}'])],
    nodes: (value) => between(sub('', {workflowId: {__rl: true, mode: 'id', value}, options: {}})),
    request: (n) => ({input: {n}, answer: {next: n + 1}}),
  },
  /** Many items through five Set nodes, the last of which follows each item's lineage. */
  items: {
    nodes: () =>
      between(
        spread,
        set('Triple', ['value', 'number', '={{ $json.value * 3 }}']),
        set('Label', ['label', 'string', '=item-{{ $json.value }}']),
        set('Parse', ['value', 'number', `={{ Number($json.label.split('-')[1]) }}`]),
        set('Sign', ['value', 'number', '={{ $json.value % 2 ? -$json.value : $json.value }}']),
        set('Look back', ['value', 'number', `={{ $json.value + $('Split').item.json.value }}`]),
        gather('value'),
      ),
    request(n, size) {
      const values = range(size, (index) => n + index)
      return {input: {values}, answer: {value: values.map((value) => (value % 2 ? -2 : 4) * value)}}
    },
  },
  /** One round for each item, saved after every node. */
  loop: {
    settings: {saveExecutionProgress: true},
    nodes: () =>
      between(
        spread,
        node('Loop', 'splitInBatches', 3, {options: {}}),
        set('Next', ['value', 'number', '={{ $json.value + 1 }}']),
        gather('value'),
      ),
    links: [
      ['Hook', 0, 'Split'],
      ['Split', 0, 'Loop'],
      ['Loop', 1, 'Next'],
      ['Next', 0, 'Loop'],
      ['Loop', 0, 'Gather'],
      ['Gather', 0, 'Respond'],
    ],
    request: (n, size) => ({
      input: {values: range(size, (index) => n + index)},
      answer: {value: range(size, (index) => n + index + 1)},
    }),
  },
  /** Waits until the instant that it is sent. */
  wait: {
    nodes: () => [
      hook('onReceived'),
      node('Wait', 'wait', 1.1, {resume: 'specificTime', dateTime: '={{ $json.body.till }}'}),
    ],
    request: (_, till) => ({input: {till: new Date(till).toISOString()}, answer: {message: 'Workflow was started'}}),
  },
} satisfies Record<string, Workload>

/** The workload without its Respond node, so that the answer comes only once the execution is saved. */
export function answeredWhenSaved(workload: Workload): Workload {
  return {
    ...workload,
    nodes: (childId) => [hook('lastNode'), ...workload.nodes(childId).slice(1, -1)],
    links: workload.links?.filter(([, , to]) => to !== 'Respond'),
  }
}

export async function deploy(instance: Instance, workload: Workload): Promise<Deployed> {
  const publish = async (workflow: object): Promise<string> => {
    const {id} = await instance.must('POST', '/workflows', workflow)
    await instance.must('POST', `/workflows/${id}/activate`)
    return id
  }
  const children = workload.child ? [await publish(chain(workload.child))] : []
  const workflow = chain(workload.nodes(children[0] ?? ''), workload.settings)
  if (workload.links) workflow.connections = connectionsOf(workload.links)
  for (const [type, subNode] of Object.entries(workload.subNodes?.byKind ?? {})) {
    workflow.nodes.push({position: [0, 200], ...subNode})
    workflow.connections[subNode.name] = {[type]: [[{node: workload.subNodes?.root, type, index: 0}]]}
  }
  const id = await publish(workflow)
  return {...workload, path: `/webhook/${workflow.nodes[0].parameters.path}`, workflowIds: [id, ...children]}
}

function connectionsOf(links: Link[]): object {
  const connections: Record<string, {main: object[][]}> = {}
  for (const [from, output, to, index = 0] of links) {
    connections[from] ??= {main: []}
    const {main} = connections[from]
    while (main.length <= output) main.push([])
    main[output]?.push({node: to, type: 'main', index})
  }
  return connections
}
