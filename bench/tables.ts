import {type Instance, nodes} from '../test/helpers/instance.js'
import {type Check, ratio} from './growth.js'
import {load} from './load.js'
import {mean} from './resources.js'
import {type Topology, withSubject} from './subject.js'
import {deploy, type Workload} from './workloads.js'

const [SMALL, LARGE] = [10_000, 1_000_000]
const BATCH = 10_000
const TURNS = 4
const COLUMNS = [
  {name: 'sku', type: 'string'},
  {name: 'serial', type: 'number'},
  {name: 'count', type: 'number'},
]

/** Unique, and in no order, so that neighbouring rows are far apart in an index. */
const skuOf = (serial: number): string => `sku-${(Math.imul(serial, 0x9e3779b1) >>> 0).toString(16)}`

async function filledTable(instance: Instance, size: number): Promise<string> {
  const {id} = await instance.must('POST', '/data-tables', {name: `Stock of ${size}`, columns: COLUMNS})
  for (let from = 0; from < size; from += BATCH) {
    const data = Array.from({length: BATCH}, (_, at) => ({sku: skuOf(from + at), serial: from + at, count: 0}))
    await instance.must('POST', `/data-tables/${id}/rows`, {data})
  }
  return id
}

/** Each request names another row, anywhere in the table. The answer shows that it was that row. */
function byOneColumn(operation: string, tableId: string, size: number): Workload {
  const parameters = {
    operation,
    dataTableId: {__rl: true, mode: 'id', value: tableId},
    filters: {conditions: [{keyName: 'sku', keyValue: '={{ $json.body.sku }}'}]},
    columns: {mappingMode: 'defineBelow', value: {count: '={{ $json.body.n }}'}},
  }
  return {
    nodes: () => [nodes.hook(), nodes.node('Table', 'dataTable', 1.1, parameters), nodes.set('{id: $json.id}')],
    request(n) {
      const serial = (n * 104_729) % size
      return {input: {n, sku: skuOf(serial)}, answer: {id: serial + 1}}
    },
  }
}

/** A hundred times the rows may cost twice the time. The sizes take turns, so that both meet the same noise. */
export function tables(topology: Topology, seconds: number): Promise<Check[]> {
  return withSubject({topology}, async ({instance}) => {
    const [smallId, largeId] = [await filledTable(instance, SMALL), await filledTable(instance, LARGE)]
    const checks: Check[] = []
    for (const operation of ['get', 'upsert']) {
      const small = await deploy(instance, byOneColumn(operation, smallId, SMALL))
      const large = await deploy(instance, byOneColumn(operation, largeId, LARGE))
      const turn = {seconds: seconds / (2 * TURNS)}
      for (const workload of [small, large]) await load(instance, workload, turn)
      const [smallMs, largeMs]: [number[], number[]] = [[], []]
      while (largeMs.length < TURNS) {
        smallMs.push((await load(instance, small, turn)).meanMs)
        largeMs.push((await load(instance, large, turn)).meanMs)
      }
      const what = `Time of one ${operation} by a column, on 1,000,000 rows against 10,000`
      checks.push(ratio(what, [mean(largeMs), mean(smallMs)], 'ms', 2))
    }
    return checks
  })
}
