import {join} from 'node:path'
import {expect, test} from 'vitest'
import {effectsOf} from '../../src/lib/store/queries/effects.js'
import {localStage} from '../helpers/in-process.js'
import {nodes} from '../helpers/instance.js'
import {serve} from '../helpers/outside.js'
import {inDoubtAt} from '../helpers/stored-effects.js'
import {packagesFolder} from './installed.js'

const folder = packagesFolder(['n8n-nodes-caller'])
const files = packagesFolder([])
const stage = await localStage({BATON_PACKAGES: folder, N8N_RESTRICT_FILE_ACCESS_TO: files})
const {instance, mock} = stage

const hosted = (type: string, label: string, file = '') => ({
  name: 'Hosted',
  type: `n8n-nodes-caller.${type}`,
  typeVersion: 1,
  parameters: {url: `${mock.url}/${label}`, file},
})
const GET = expect.stringMatching(/^repeatable: GET /)

test('a node that uses only the helpers is judged by its requests', async () => {
  expect(await inDoubtAt(stage, 'plain', hosted('caller', 'plain'))).toEqual([GET])
})

test('a node with a library of its own is unrepeatable as a whole', async () => {
  const calls = await inDoubtAt(stage, 'own', hosted('driver', 'own'))
  expect(calls).toEqual([GET, 'unrepeatable: Running n8n-nodes-caller.driver'])
})

test('so is one whose credential type calls out by itself', async () => {
  const node = {...hosted('caller', 'signed'), ...(await instance.credential('driverApi', {url: mock.url}))}
  expect(await inDoubtAt(stage, 'signed', node)).toEqual([GET, 'unrepeatable: Running n8n-nodes-caller.caller'])
})

test('writing a file is an effect of its own', async () => {
  const file = join(files, 'note.txt')
  const calls = await inDoubtAt(stage, 'file', hosted('caller', 'file', file))
  expect(calls).toEqual([GET, `unrepeatable: Writing ${file}`])
})

test('a conflict in static data does not run a node again after its request', async () => {
  const workflow = await instance.deploy([nodes.hook(), hosted('caller', 'conflict')])
  const release = mock.hold('conflict')
  const answers = Promise.all([workflow.call(), workflow.call()])
  await mock.reached('conflict', 2)
  release()
  expect((await answers).map(({status}) => status)).toEqual([200, 200])
  expect(mock.hits('conflict')).toHaveLength(2)
})

test("a helper's failed request is the evidence of its node's failure", async () => {
  const {url} = await serve(() => ({status: 503, json: {incident: 'INC-77'}}))
  const workflow = await instance.deploy([
    nodes.hook(),
    {...hosted('caller', ''), parameters: {url: `=${url}/{{ 1 + 1 }}`}},
  ])
  await workflow.call()
  const [{data}] = await workflow.reach('error')
  expect(data.resultData.runData.Hosted[0].metadata.evidence).toMatchObject({
    parameters: {url: `${url}/2`},
    request: {method: 'GET', url: `${url}/2`},
    response: {status: 503, body: {incident: 'INC-77'}},
  })
})

/** A node that makes one call for each of the labels in its request, with a credential that it reads before each. */
async function payer(token: string) {
  const named = await instance.credential('payerApi', {token})
  const node = {...hosted('payer', ''), parameters: {url: `=${mock.url}/{{ $json.to }}`}, ...named}
  const split = nodes.node('Split', 'splitOut', 1, {fieldToSplitOut: 'body.to', options: {destinationFieldName: 'to'}})
  const workflow = await instance.deploy([nodes.hook(), split, node])
  return {workflow, credentialId: named.credentials.payerApi.id}
}
const tokensAt = (...labels: string[]) => labels.flatMap((label) => mock.hits(label).map(({query}) => query.token))

test('calls that follow each other at once each keep their result', async () => {
  const {workflow} = await payer('tok-kept')
  const release = mock.hold('third')
  const answer = workflow.call({to: ['first', 'second', 'third']})
  await mock.reached('third')
  const [{id}] = await workflow.executions()
  const rows = await instance.running.core.database.read(() => effectsOf(id))
  release()
  expect(rows.map(({result}) => result !== null)).toEqual([true, true, false])
  expect((await answer).status).toBe(200)
})

test('a credential that came with the call is read afresh the second time', async () => {
  const {workflow, credentialId} = await payer('tok-old')
  await workflow.call({to: ['earlier']})
  const release = mock.hold('before')
  const answer = workflow.call({to: ['before', 'after']})
  await mock.reached('before')
  await instance.must('PATCH', `/credentials/${credentialId}`, {data: {token: 'tok-new'}})
  release()
  await answer
  expect(tokensAt('before', 'after')).toEqual(['tok-old', 'tok-new'])
})

test('a credential with an expression is evaluated in every call', async () => {
  const {workflow} = await payer('=tok-{{ $json.to }}')
  for (const to of ['north', 'south']) await workflow.call({to: [to]})
  expect(tokensAt('north', 'south')).toEqual(['tok-north', 'tok-south'])
})

test('a credential that came with the call is masked in an error', async () => {
  const {workflow} = await payer('tok-refused')
  for (const to of ['once', 'twice']) await workflow.call({to: [to]})
  const messages = (await workflow.reach('error', 2)).map(({data}) => data.resultData.error.message)
  expect(messages).toEqual(Array(2).fill(expect.stringMatching(/^(?!tok-).* was refused/)))
})
