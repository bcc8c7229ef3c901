import {afterAll, describe, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, outputOf, startMock, until} from '../../helpers/instance.js'
import {BROWSER} from '../questions/person.js'
import {ask, ending, field, formPage, formsOn, required} from './forms.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const {publish} = formsOn(instance)
const city = formPage('City', [field('City', 'text', required)])

/** A page as a browser has it after following redirects. */
async function visit(address: string, body?: FormData) {
  const response = await fetch(address, {method: body ? 'POST' : 'GET', body, headers: BROWSER})
  const {url, status, headers} = response
  const text = await response.text()
  const link = (attribute: string) =>
    new URL(new RegExp(` ${attribute}="(.+?)"`).exec(text)[1].replaceAll('&amp;', '&'), url).href
  function send(...answers: (string | File)[]) {
    const sent = new FormData()
    sent.set('baton-page', /name="baton-page" value="(.*?)"/.exec(text)[1])
    for (const [index, answer] of answers.entries()) sent.append(`field-${index}`, answer)
    return visit(link('action'), sent)
  }
  return {url, status, headers, text, link, send}
}

async function begin(later: object[], {name = 'Ada', settings = {}} = {}) {
  const form = await publish([field('Name')], {formTitle: 'Sign up'}, later, 2.3, settings)
  return {form, next: await (await visit(form.url)).send(name)}
}

describe('a further page', () => {
  test('comes again after a wrong answer, with the others kept', async () => {
    const {form, next} = await begin([formPage('Page', [field('City'), field('Age', 'number')])])
    const again = await next.send('<Oslo>', 'old')
    expect([again.status, again.text]).toEqual([400, expect.stringContaining('value="&lt;Oslo&gt;"')])
    expect((await again.send('Oslo', '36')).text).toContain('Thank you')
    expect(outputOf((await form.reach('success'))[0], 'Page')).toMatchObject([{City: 'Oslo', Age: 36}])
  })

  test('counts once when it is sent twice, and never answers the page after it', async () => {
    const {form, next} = await begin([city, formPage('Street', [field('Street')])])
    const landings = [...(await Promise.all([next.send('Oslo'), next.send('Oslo')])), await next.send('Oslo')]
    for (const {status, text} of landings) expect([status, text]).toEqual([200, expect.stringContaining('Street')])
    expect((await next.send('Rome')).status).toBe(409)
    await landings[0].send('Quay')
    const late = await next.send('Rome')
    expect([late.status, late.text]).toEqual([409, expect.stringContaining('have not been recorded')])
    const [execution] = await form.reach('success')
    expect([outputOf(execution, 'City')[0].City, outputOf(execution, 'Street')[0].Street]).toEqual(['Oslo', 'Quay'])
  })

  test('is worked out once, and is the same after a restart', async () => {
    const {form, next} = await begin([formPage('Page', [field('={{ Math.random() }}')]), ending()])
    const [label] = /0\.\d{6,}/.exec(next.text)
    await instance.halt('SIGTERM')
    await instance.boot()
    expect((await until(() => visit(next.url))).text).toContain(label)
    expect((await next.send('x')).text).toContain('All done')
    expect(outputOf((await form.reach('success'))[0], 'Page')[0][label]).toBe('x')
  })

  test("evaluates its author's HTML, and never a visitor's", async () => {
    const name = '{{ 6 * 7 }}'
    const written = await begin([formPage('Page', [{fieldType: 'html', html: '<b>Hi {{ $json.Name }}</b>'}])], {name})
    expect(written.next.text).toContain(`<b>Hi ${name}</b>`)
    const jsonOutput = '={{ [{fieldType: "html", html: $json.Name}] }}'
    expect((await begin([formPage('Page', [], {defineForm: 'json', jsonOutput})], {name})).next.text).toContain(name)
  })

  test('is told to a script by its address', async () => {
    const form = await publish([], {}, [city])
    const {body} = await call(form.url, {body: new FormData()})
    const answers = new FormData()
    answers.set('field-0', 'Oslo')
    expect(await call(body.formWaitingUrl, {body: answers})).toMatchObject({status: 200, body})
    await form.reach('success')
  })
})

describe('between two pages', () => {
  test.for([
    ['a call', nodes.pause(), 'webhook-waiting'],
    ['a form with a suffix', ask('Verdict', {options: {webhookSuffix: 'boss'}}), 'form-waiting'],
  ])('the person waits for %s, which their own link cannot give', async ([, wait, base]) => {
    const {form, next} = await begin([wait, city])
    expect(next.text).toContain('Please wait')
    const [{id}] = await form.reach('waiting')
    const {resumeUrl} = await instance.must('GET', `/executions/${id}/surroundings`)
    const body = new FormData()
    body.set('field-0', 'yes')
    expect((await call(`${resumeUrl.split('?')[0]}${new URL(next.url).search}`, {body})).status).toBe(401)
    expect((await call(next.url, {body})).status).toBe(409)
    expect([resumeUrl.includes(base), (await call(resumeUrl, {body})).status]).toEqual([true, 200])
    await until(async () => (await visit(next.url)).text.includes('City'))
  })

  test('a Wait for a form is a page, unless the workflow hands out its address', async () => {
    expect((await begin([ask('Verdict')])).next.text).toContain('Verdict')
    expect((await begin([nodes.link(), ask('Verdict')])).next.text).toContain('Thank you')
  })

  test('a stop is shown as a failure', async () => {
    const {form, next} = await begin([nodes.pause(), city])
    await instance.must('POST', `/executions/${(await form.reach('waiting'))[0].id}/stop`)
    expect((await visit(next.url)).status).toBe(500)
  })
})

describe('an ending', () => {
  test('is shown again while later nodes run, after they fail, and after a restart', async () => {
    const release = mock.hold('after')
    const {form, next} = await begin([ending(), mock.node('after'), nodes.fail()])
    await mock.reached('after')
    const meanwhile = await visit(next.url)
    release()
    await form.reach('error')
    await instance.halt('SIGTERM')
    await instance.boot()
    for (const {text} of [next, meanwhile, await until(() => visit(next.url))]) expect(text).toContain('All done')
  })

  test('and its file outlast an execution that is not saved', async () => {
    const later = [ending({respondWith: 'returnBinary', inputDataFieldName: 'CV'})]
    const form = await publish([field('CV', 'file')], {}, later, 2.3, {saveDataSuccessExecution: 'none'})
    const content = 'x'.repeat(200_000)
    const last = await (await visit(form.url)).send(new File([content], "zoë's.html", {type: 'text/html'}))
    await until(async () => (await form.executions()).length === 0)
    const {text, headers} = await visit((await visit(last.url)).link('href'))
    expect([text, headers.get('content-disposition')]).toEqual([
      content,
      "attachment; filename*=UTF-8''zo%C3%AB%27s.html",
    ])
  })

  test("that is its author's own page is put in a sandbox", async () => {
    const {next} = await begin([ending({respondWith: 'showText', responseText: '<script>go()</script>'})])
    expect([next.text, next.headers.get('content-security-policy')]).toEqual([
      '<script>go()</script>',
      expect.stringMatching(/^sandbox /),
    ])
  })
})

test.for([
  ['fields that are no JSON', [formPage('Page', [], {defineForm: 'json', jsonOutput: '[{'})], /JSON list of fields/],
  ['an unknown field', [formPage('Page', [field('A', 'dial')])], /fieldType/],
  ['a file that no node has', [ending({respondWith: 'returnBinary'})], /file in the field "data"/],
  [
    'a redirect to a mail address',
    [ending({respondWith: 'redirect', redirectUrl: 'mailto:a@b.test'})],
    /not a web address/,
  ],
  ['a page after the ending', [ending(), city], /"City" follows/],
])('%s fails the node, and the person is told no details', async ([, later, message]) => {
  const {form, next} = await begin(later)
  expect((await form.reach('error'))[0].data.resultData.error.message).toMatch(message)
  expect(next.status).toBe(500)
  expect(next.text).not.toMatch(message)
})

test('a failure that is not saved is not thanked for, at the first page or a later one', async () => {
  const settings = {saveDataErrorExecution: 'none', saveDataSuccessExecution: 'none'}
  const first = (await begin([nodes.fail(), ending()], {settings})).next
  const later = await (await begin([city, nodes.fail(), ending()], {settings})).next.send('Oslo')
  const fine = await (await begin([city], {settings})).next.send('Oslo')
  expect([first.status, later.status, fine.status]).toEqual([500, 500, 200])
  expect(later.text).not.toContain('boom')
})
