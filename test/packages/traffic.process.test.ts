import {serialize} from 'node:v8'
import {afterAll, beforeAll, expect, onTestFinished, test, vi} from 'vitest'
import {CallChannel} from '../../src/lib/packages/call-channel.js'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes, outputOf} from '../helpers/instance.js'
import {assign, node} from '../helpers/workflows.js'
import {acme, packagesFolder} from './installed.js'

const folder = packagesFolder()
const html = '<p>Dear customer</p>'.repeat(5000)
const board = {__rl: true, mode: 'id', value: 'news'}
let instance: LocalInstance

beforeAll(async () => {
  instance = await LocalInstance.open({BATON_PACKAGES: folder})
})
afterAll(() => instance.remove())

/** Gives the hosted node's texts, and what crossed to its host and back. */
async function trafficOf(steps: object[], body: object) {
  const workflow = await instance.deploy([{...nodes.hook(), name: 'Hook'}, nodes.split('body.rows'), ...steps])
  const {flush, receive} = CallChannel.prototype
  const crossed: Uint8Array[] = []
  vi.spyOn(CallChannel.prototype, 'flush').mockImplementation(function () {
    crossed.push(...this.unsent)
    flush.call(this)
  })
  vi.spyOn(CallChannel.prototype, 'receive').mockImplementation(function (messages) {
    crossed.push(...messages)
    receive.call(this, messages)
  })
  onTestFinished(() => void vi.restoreAllMocks())
  await workflow.call(body)
  const [execution] = await workflow.executions()
  return {texts: () => outputOf(execution, 'Acme').map(({text}) => text), bytes: serialize(crossed)}
}

test('a hosted node is sent only the field that it reads of the trigger', async () => {
  const send = acme('acme', {board, text: "={{ $('Hook').first().json.body.shop }}"})
  const {texts, bytes} = await trafficOf([send], {shop: 'north', html, rows: [{n: 1}]})
  expect(texts()).toEqual(['north'])
  expect(bytes.length).toBeLessThan(html.length / 2)
})

test('a long text that items share crosses once each way', async () => {
  const fill = node('Fill', 'set@3.4', assign({html: "={{ $('Hook').first().json.body.html }}"}), {position: [0, 0]})
  const rows = Array.from({length: 20}, (_, n) => ({n}))
  const {texts, bytes} = await trafficOf([fill, acme('acme', {board, text: '={{ $json.html }}'})], {html, rows})
  expect(texts()).toEqual(rows.map(() => html))
  expect(bytes.length).toBeLessThan(2.5 * html.length)
})

test('what a host said in the turn in which it exits still arrives', async () => {
  const {bytes} = await trafficOf([acme('acme', {operation: 'farewell'})], {rows: [{n: 1}]})
  expect(bytes.toString()).toContain('Goodbye')
})
