import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes, outputOf} from '../helpers/instance.js'
import {onTerminal} from '../helpers/terminal.js'
import {field, required, sizes} from '../nodes/forms/forms.js'
import {startMailbox} from '../nodes/questions/person.js'

const [instance, mailbox] = await Promise.all([LocalInstance.served(), startMailbox()])
afterAll(() => instance.remove())

const FORM = {
  responseType: 'customForm',
  formFields: {values: [field('Boxes', 'number', required), field('Size', 'dropdown', {...sizes, ...required})]},
}
const resume = (id: string, ...flags: string[]) => instance.command(['resume', id, ...flags])
const answerOf = async ({workflow}) => outputOf((await workflow.reach('success'))[0], 'Ask')[0].data

test.for([
  [['--approve'], {}, {approved: true}],
  [['--decline'], {}, {approved: false}],
  [['--input', '{"approved":true}'], {}, {approved: true}],
  [['--input', '{"text":"Fine"}'], {responseType: 'freeText'}, {text: 'Fine'}],
  [['--input', '{"Boxes":"3","Size":"M"}'], FORM, {Boxes: 3, Size: 'M'}],
])('resume %j answers a question', async ([flags, parameters, answer]) => {
  const asked = await mailbox.ask(instance, parameters)
  await resume(asked.id, ...flags)
  expect(await answerOf(asked)).toEqual({...answer, respondedAt: expect.any(String)})
})

test('resume says what is wrong with an answer, and the execution goes on waiting', async () => {
  const [approval, form] = await Promise.all([mailbox.ask(instance), mailbox.ask(instance, FORM)])
  for (const [{id}, flags, message] of [
    [approval, [], '--approve or --decline'],
    [approval, ['--input', '{"approved":"false"}'], 'asks for approval'],
    [form, ['--approve'], 'not waiting for an approval'],
    [form, ['--input', '{"Size":"M"}'], '"Boxes": This field is required.'],
    [form, ['--input', '{"Boxes":1,"Size":"XL"}'], '"Size": Choose one of the listed options.'],
    [form, ['--input', '{"boxes":1}'], 'no field "boxes"'],
  ]) {
    expect((await resume(id, ...flags)).stderr).toContain(message)
  }
  expect([await approval.status(), await form.status()]).toEqual(['waiting', 'waiting'])
})

test('an answer that names one question is refused by the next', async () => {
  const next = {...(await mailbox.recipient(instance)).node, name: 'Next'}
  const {id, workflow} = await mailbox.ask(instance, {}, [next, nodes.fail()])
  const {question} = await instance.must('GET', `/executions/${id}/surroundings`)
  const answer = () =>
    instance.api('POST', `/executions/${id}/resume`, {input: {approved: true}, questionId: question.id})
  expect((await answer()).status).toBe(200)
  await workflow.reach('waiting')
  expect(await answer()).toMatchObject({status: 409, body: {message: expect.stringContaining('no longer waiting')}})
})

test('inspect-execution shows what has been asked, and where to answer', async () => {
  const {stdout} = await instance.command(['inspect-execution', (await mailbox.ask(instance)).id])
  expect(stdout).toMatch(/for an approval\s+Ship\?\s+http:\S+\?question=/)
})

test("on a terminal, resume asks for a form's fields", async () => {
  const asked = await mailbox.ask(instance, FORM)
  const terminal = onTerminal(instance, ['resume', asked.id])
  await terminal.shows(/Ship\?.*Boxes/s)
  terminal.type('4\r')
  await terminal.shows('<L>')
  terminal.type('\r')
  expect(await answerOf(asked)).toMatchObject({Boxes: 4, Size: 'S'})
})
