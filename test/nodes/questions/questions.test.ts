import {describe, expect, test} from 'vitest'
import {localStage} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf, until} from '../../helpers/instance.js'
import {field, required, sizes} from '../forms/forms.js'
import {AN_HOUR, BROWSER, click, knock, startMailbox, submit, TWO_BUTTONS} from './person.js'

const [{instance, passTimeUntil}, mailbox] = await Promise.all([localStage(), startMailbox()])
const ask = (parameters?: object, later?: object[], settings?: object) =>
  mailbox.ask(instance, parameters, later, settings)
const result = async ({workflow}, node = 'Ask') => outputOf((await workflow.reach('success'))[0], node)
const respondedAt = expect.stringMatching(/^\d{4}-.*Z$/)
const verdict = (approved: boolean) => [{data: {approved, respondedAt}}]

describe('an approval', () => {
  test('is one mail about the first item, whose text stays text, and one click answers it', async () => {
    const asked = await ask({message: '=Ship {{ $json.order }}?\nToday'}, [nodes.set("$('Split').item.json")])
    expect(asked.html).toContain('Ship &lt;b&gt;7&lt;/b&gt;?<br>')
    expect(Object.keys(asked.links)).toEqual(['Approve'])
    expect(await click(asked.links.Approve)).toMatchObject({status: 200, body: expect.stringContaining('recorded')})
    expect(await result(asked)).toEqual(verdict(true))
    expect(await result(asked, 'Set')).toEqual([{order: '<b>7</b>'}])
    expect(asked.all()).toHaveLength(1)
  })

  test('takes one of several clicks, and tells the others that they changed nothing', async () => {
    const asked = await ask(TWO_BUTTONS)
    const pages = await Promise.all([1, 2, 3].map(() => click(asked.links.Decline)))
    expect(pages.map(({status}) => status)).toEqual([200, 200, 200])
    expect(pages.filter(({body}) => /Nothing has changed.*This answer had been recorded/s.test(body))).toHaveLength(2)
    expect((await click(asked.links.Approve)).body).toContain('the first answer stands')
    expect(await result(asked)).toEqual(verdict(false))
  })

  test('has a used link that gets a page even when its execution was not saved', async () => {
    const {links, id} = await ask({}, [], {saveDataSuccessExecution: 'none'})
    await click(links.Approve)
    await until(async () => (await instance.api('GET', `/executions/${id}`)).status === 404)
    expect(await click(links.Approve)).toMatchObject({
      status: 200,
      body: expect.stringContaining('Nothing has changed'),
    })
  })

  test('refuses an altered link, with a page for a browser and JSON for a script', async () => {
    const [{links, id, status}, other] = await Promise.all([ask(TWO_BUTTONS), ask(TWO_BUTTONS)])
    const altered = [
      links.Decline.replace('approved=false', 'approved=true'),
      links.Decline.replace('approved=false&', ''),
      `${links.Decline}&approved=true`,
      links.Approve.replace(`/${id}/`, `/${other.id}/`),
      links.Approve.replace('question=', 'question=0'),
      links.Approve.replace(/&question.*/, ''),
      links.Approve.slice(0, -1),
    ]
    for (const url of altered) {
      expect(await click(url)).toMatchObject({status: 401, body: expect.stringContaining('This link is not valid')})
      expect(await call(url, {method: 'GET'})).toMatchObject({status: 401, body: {error: 'Invalid token'}})
    }
    expect([await status(), await other.status()]).toEqual(['waiting', 'waiting'])
  })

  test.for(['&utm_source=mail', '_'])('takes a link to which a service has added %s', async (addition) => {
    const asked = await ask()
    await click(asked.links.Approve + addition)
    expect(await result(asked)).toEqual(verdict(true))
  })

  test("is not given by a preview, a script, a prefetch or the execution's resume URL", async () => {
    const {node, mail} = await mailbox.recipient(instance)
    const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.link(), node])
    await workflow.call()
    const [[waiting], {links}] = await Promise.all([workflow.reach('waiting'), mail()])
    const agents = ['Slackbot-LinkExpanding 1.0', 'WhatsApp/2.23.20.0', 'curl/8.5.0']
    const visitors = [{}, {...BROWSER, 'sec-purpose': 'prefetch'}, ...agents.map((agent) => ({'user-agent': agent}))]
    for (const headers of visitors) expect(await knock(links.Approve, headers)).toBe(200)
    expect(await knock(links.Approve, BROWSER, 'HEAD')).toBe(200)
    const signature = new URL(outputOf(waiting, 'Link')[0].url).searchParams.get('signature')
    const held = click(links.Approve.replace(/(?<=signature=).*/, signature))
    let status: number | undefined
    void held.then((response) => (status = response.status))
    expect(await passTimeUntil(() => status)).toBe(409)
    expect(await workflow.executions('waiting')).toHaveLength(1)
  })

  test('in a loop is not answered by the link of an earlier round', async () => {
    const {node, mail} = await mailbox.recipient(instance, TWO_BUTTONS)
    const conditions = [{leftValue: '={{ $json.data.approved }}', operator: {type: 'boolean', operation: 'false'}}]
    const all = [nodes.hook('onReceived'), node, nodes.node('Again', 'if', 2.2, {conditions: {conditions}})]
    const [workflow, body] = [await instance.create(all), chain(all)]
    body.connections.Again = {main: [[{node: 'Ask', type: 'main', index: 0}]]}
    await instance.must('PUT', `/workflows/${workflow.id}`, body)
    await instance.must('POST', `/workflows/${workflow.id}/publish`)
    await workflow.call()
    const first = await mail()
    await click(first.links.Decline)
    const second = await mail(1)
    expect((await click(first.links.Approve)).body).toContain('Nothing has changed')
    expect((await click(second.links.Approve)).body).toContain('Thank you')
    const [{data}] = await workflow.reach('success')
    expect(data.resultData.runData.Ask.map((run) => run.data.main[0][0].json.data.approved)).toEqual([false, true])
  })

  test('keeps its link through a stop and a retry, which sends no second mail', async () => {
    const asked = await ask()
    await instance.must('POST', `/executions/${asked.id}/stop`)
    expect((await click(asked.links.Approve)).body).toContain('no longer open')
    await instance.must('POST', `/executions/${asked.id}/resume`, {fromCheckpoint: true})
    await click(asked.links.Approve)
    expect(await result(asked)).toEqual(verdict(true))
    expect(asked.all()).toHaveLength(1)
  })

  test('is asked anew, under another link, by a retry in which its node has been edited', async () => {
    const asked = await ask()
    await instance.must('POST', `/executions/${asked.id}/stop`)
    const {name, nodes: all, connections, settings} = await instance.must('GET', `/workflows/${asked.workflow.id}`)
    all.at(-1).parameters.message = 'Cancel?'
    await instance.must('PUT', `/workflows/${asked.workflow.id}`, {name, nodes: all, connections, settings})
    await instance.must('POST', `/executions/${asked.id}/retry`, {loadWorkflow: true})
    const {links} = await asked.mail(1)
    expect((await click(asked.links.Approve)).body).toContain('Nothing has changed')
    expect((await click(links.Approve)).body).toContain('Thank you')
  })

  test('has a resume URL that shows its message and buttons, and answers nothing by itself', async () => {
    const asked = await ask({...TWO_BUTTONS, message: '={{ $json.order }}'})
    const {resumeUrl} = await instance.must('GET', `/executions/${asked.id}/surroundings`)
    const {body} = await click(resumeUrl)
    expect(body).toContain('&lt;b&gt;7')
    expect(await asked.status()).toBe('waiting')
    await submit(body.match(/formaction="(.*?)"/)[1].replaceAll('&amp;', '&'))
    expect(await result(asked)).toEqual(verdict(false))
  })

  test('passes its input on when its time limit has passed', async () => {
    const asked = await ask({options: AN_HOUR})
    await passTimeUntil(async () => (await asked.status()) === 'success', 1_800_000)
    expect((await click(asked.links.Approve)).body).toContain('no longer open')
    expect(await result(asked)).toEqual([{order: '<b>7</b>'}, {order: 8}])
  })
})

describe('a page', () => {
  test('for free text repeats the message as text, and takes one answer that is not empty', async () => {
    const asked = await ask({responseType: 'freeText', message: '=About {{ $json.order }}'})
    expect((await click(asked.links.Respond)).body).toContain('About &lt;b&gt;7&lt;/b&gt;')
    expect((await submit(asked.links.Respond, ' ')).status).toBe(400)
    await submit(asked.links.Respond, ' Ship it ')
    expect((await submit(asked.links.Respond, 'Wait')).body).toContain('Nothing has changed')
    expect(await result(asked)).toEqual([{data: {text: ' Ship it ', respondedAt}}])
  })

  test('for a form keeps the right answers beside a wrong one, and hands on a file', async () => {
    const values = [
      field('=Price {{ $runIndex }}', 'number'),
      field('Note'),
      field('Label', 'file', {multipleFiles: false}),
    ]
    const read = nodes.node('Read', 'extractFromFile', 1, {operation: 'text', binaryPropertyName: 'Label'})
    const asked = await ask({responseType: 'customForm', formFields: {values}}, [read])
    expect(await submit(asked.links.Respond, 'much', 'kept')).toMatchObject({
      status: 400,
      body: expect.stringContaining('value="kept"'),
    })
    await submit(asked.links.Respond, '2.5', 'kept', new File(['Up'], 'a.txt', {type: 'text/plain'}))
    const Label = {filename: 'a.txt', mimetype: 'text/plain', size: 2}
    expect(await result(asked)).toEqual([{data: {'Price 0': 2.5, Note: 'kept', Label, respondedAt}}])
    expect(await result(asked, 'Read')).toEqual([{data: 'Up'}])
  })

  test('may be defined in JSON', async () => {
    const jsonOutput = JSON.stringify([field('Size', 'dropdown', {...sizes, ...required})])
    const asked = await ask({responseType: 'customForm', defineForm: 'json', jsonOutput})
    expect((await submit(asked.links.Respond, 'XL')).status).toBe(400)
    await submit(asked.links.Respond, 'M')
    expect(await result(asked)).toEqual([{data: {Size: 'M', respondedAt}}])
  })
})

test.for([
  ['whose mail is refused', {toEmail: 'nobody@example.test'}, /was not sent/],
  ['whose form is not JSON', {responseType: 'customForm', defineForm: 'json', jsonOutput: '[{'}, /JSON list of fields/],
  ['with an unknown field', {responseType: 'customForm', formFields: {values: [field('A', 'dial')]}}, /fieldType/],
  ['with no time for its limit', {options: {limitWaitTime: {values: {limitType: 'atSpecifiedTime'}}}}, /not a date/],
])('a question %s fails, and nobody is asked', async ([, parameters, message]) => {
  const {node, all} = await mailbox.recipient(instance, parameters)
  const workflow = await instance.deploy([nodes.hook('onReceived'), node])
  await workflow.call()
  expect((await workflow.reach('error'))[0].data.resultData.error.message).toMatch(message)
  expect(all()).toEqual([])
})
