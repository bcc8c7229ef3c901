import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes, outputOf} from '../helpers/instance.js'
import {onTerminal} from '../helpers/terminal.js'
import {ask, ending, field, formPage, formsOn, required} from '../nodes/forms/forms.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const FIELDS = [field('Boxes', 'number', required), field('Note')]
const PAGE = formPage('Page', FIELDS)
const WAIT = ask('Page', {formFields: {values: FIELDS}})

async function waitingAt(...later: object[]) {
  const form = await formsOn(instance).publish([], {formTitle: 'Order\x1b'}, later)
  await call(form.url, {body: new FormData()})
  const [{id}] = await form.reach('waiting')
  const answers = async () => outputOf((await form.reach('success'))[0], 'Page')
  const listed = async () => (await instance.command(['list:executions', '--workflow', form.id])).stdout
  return {id, answers, listed, form}
}

test.for([
  ['a Form node', PAGE],
  ['a Wait', WAIT],
])("resume checks the answers to %s's form as the page does", async ([, node]) => {
  const {id, answers} = await waitingAt(node)
  for (const [flags, message] of [
    [[], 'Give it with --input'],
    [['--input', '{"Boxes":" "}'], '"Boxes": This field is required.'],
    [['--input', '{"Boxes":12345678901234567890}'], 'in quotes'],
    [['--input', '{"Crates":1}'], 'no field "Crates"'],
  ]) {
    expect(await instance.command(['resume', id, ...flags])).toMatchObject({stderr: expect.stringContaining(message)})
  }
  await instance.command(['resume', id, '--input', '{"Boxes":"3","Note":" Soon "}'])
  expect(await answers()).toEqual([{Boxes: 3, Note: 'Soon', submittedAt: expect.any(String), formMode: 'production'}])
})

test('on a terminal, resume asks again after a wrong answer', async () => {
  const {id, answers} = await waitingAt(PAGE)
  const terminal = onTerminal(instance, ['resume', id])
  await terminal.shows('Boxes')
  terminal.type('x\r')
  await terminal.shows('Enter a number')
  terminal.type('\x7f4\r')
  await terminal.shows('Note')
  terminal.type('\r')
  expect(await answers()).toMatchObject([{Boxes: 4, Note: ''}])
})

test('an answer that names one page is refused by the next', async () => {
  const {id, form} = await waitingAt(PAGE, {...PAGE, name: 'Next'})
  const {question} = await instance.must('GET', `/executions/${id}/surroundings`)
  const answer = () => instance.api('POST', `/executions/${id}/resume`, {input: {Boxes: 1}, questionId: question.id})
  expect((await answer()).status).toBe(200)
  await form.reach('waiting')
  expect((await answer()).status).toBe(409)
})

test('list:executions and inspect-execution say which form a run waits for', async () => {
  const {id, listed} = await waitingAt(PAGE)
  expect(await listed()).toMatch(/DETAIL\n.* waits for a form: Order\\u001b\n/)
  const {stdout} = await instance.command(['inspect-execution', id])
  expect(stdout).toMatch(/for a form\s+Order\\u001b\s+Fields: "Boxes" \(required\), "Note"\s+http:\S+form-waiting/)
})

test('an ending that nobody sees is listed as such, and resume goes on from it', async () => {
  const {id, listed, form} = await waitingAt(ending())
  expect(await listed()).toContain("its form's ending to be seen")
  await instance.command(['resume', id])
  await form.reach('success')
})

test("a Wait's suffix is shown evaluated", async () => {
  const {id, listed} = await waitingAt(
    nodes.set('{order: 7}'),
    nodes.pause({options: {webhookSuffix: '=o-{{ $json.order }}'}}),
  )
  expect(await listed()).toContain('a call')
  expect((await instance.command(['inspect-execution', id])).stdout).toContain(`/webhook-waiting/${id}/o-7?signature=`)
})
