import {afterAll, describe, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf, startMock} from '../../helpers/instance.js'
import {ask, field, formsOn, required, sizes} from './forms.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const {publish, pause} = formsOn(instance)

const post = (url: string, ...answers: unknown[]) => send(url, new FormData(), answers)

/** Loads a page, and gives the function that posts it. */
const open = async (url: string) => sender(url, await call(url, {method: 'GET'}))

function sender(url: string, page: {body: string}) {
  const [, stamp] = /name="baton-page" value="(.*?)"/.exec(page.body)
  return (...answers: unknown[]) => {
    const body = new FormData()
    body.set('baton-page', stamp)
    return send(url, body, answers)
  }
}

function send(url: string, body: FormData, answers: unknown[]) {
  for (const [index, answer] of answers.entries())
    for (const one of [answer ?? []].flat()) body.append(`field-${index}`, one)
  return call(url, {body})
}

describe('a Form Trigger', () => {
  test('gives null, not 0, for a number that was left blank', async () => {
    const form = await publish([field('Blank', 'number'), field('Zero', 'number')])
    await post(form.url, '', '0')
    expect(await form.answers()).toMatchObject({Blank: null, Zero: 0})
  })

  test('takes every spelling of a number that can be kept exactly', async () => {
    const spellings = ['0.10', '-007', '1.5E3', '.5', '9007199254740991', '100000000000000000000', '0.0']
    const form = await publish(spellings.map((label) => field(label, 'number')))
    await post(form.url, ...spellings)
    expect(await form.answers()).toMatchObject(Object.fromEntries(spellings.map((text) => [text, Number(text)])))
  })

  test('ticks a default that has a comma in it', async () => {
    const values = ['Cake', 'Cake, warm', 'Tea', 'warm'].map((option) => ({option}))
    const form = await publish([field('A', 'checkbox', {fieldOptions: {values}, defaultValue: 'Cake, warm,Tea'})])
    const {body} = await call(form.url, {method: 'GET'})
    expect([...body.matchAll(/value="([^"]*)" checked/g)].map(([, value]) => value)).toEqual(['Cake, warm', 'Tea'])
  })

  test.for([
    ['a missing required answer', field('A', 'text', required), undefined, 'is required'],
    ['spaces for a required answer', field('A', 'textarea', required), ' ', 'is required'],
    ['an unlisted choice', field('A', 'dropdown', sizes), 'XL', 'listed options'],
    ['an unlisted tick', field('A', 'checkbox', sizes), '["S","XL"]', 'listed options'],
    ['too many ticks', field('A', 'checkbox', {...sizes, limitSelection: 'exact'}), ['S', 'M'], 'exactly 1'],
    ['two answers to one question', field('A', 'radio', sizes), ['S', 'M'], 'only one'],
    ['a word for a number', field('A', 'number'), '0x10', 'Enter a number'],
    ['a number that would be rounded', field('A', 'number'), '12345678901234567890', 'too long'],
    ['a number that would become 0', field('A', 'number'), '1e-400', 'too long'],
    ['a day that does not exist', field('A', 'date'), '2023-02-29', 'Enter a date'],
    ['a bad address', field('A', 'email'), 'ada', 'email address'],
    ['text for a required file', field('A', 'file', required), 'a.pdf', 'Choose a file'],
    ['a file of the wrong type', field('A', 'file', {acceptFileTypes: 'pdf'}), new File(['x'], 'a.exe'), 'type .pdf'],
  ])('refuses %s, and starts nothing', async ([, definition, answer, message]) => {
    const form = await publish([definition])
    expect(await post(form.url, answer)).toMatchObject({status: 400, body: expect.stringContaining(message)})
    expect(await form.executions()).toEqual([])
  })

  test('takes only a multipart post, which may be empty', async () => {
    const form = await publish([])
    expect([(await call(form.url, {json: {}})).status, (await post(form.url)).status]).toEqual([415, 200])
  })

  test('writes answers and query parameters back as text, and a password not at all', async () => {
    const attack = '"></textarea><script>alert(1)</script>'
    const form = await publish(
      [field('A'), field('B', 'textarea'), field('C', 'password'), field('D', 'text', required)],
      {
        formDescription: `<b>Bold</b>${attack}`,
        options: {customCss: `</style>${attack}`},
      },
    )
    const pages = [
      await call(`${form.url}?A=${encodeURIComponent(attack)}`, {method: 'GET'}),
      await post(form.url, attack, attack, 'sesame'),
    ]
    for (const {body, headers} of pages) {
      expect(body).toContain('value="&quot;&gt;&lt;/textarea&gt;&lt;script&gt;')
      expect(body).toContain('<b>Bold</b>')
      expect(body).not.toMatch(/<script|sesame/)
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'/)
    }
  })

  test('names answers by their field name from version 2.4', async () => {
    const form = await publish([field('Your name', 'text', {fieldName: 'name'})], {}, [], 2.4)
    await post(`${form.url}?from=mail`, ' Ada ')
    expect(await form.answers()).toMatchObject({name: 'Ada', formQueryParameters: {from: 'mail'}})
  })

  test.for(['dd/mm/yyyy', 'dd/MM/yyyy'])("writes a date in an older export's format %s", async (formatDate) => {
    const form = await publish([field('Day', 'date', {formatDate})])
    await post(form.url, '2024-02-29')
    expect((await form.answers()).Day).toBe('29/02/2024')
  })

  test('keeps the files of two fields whose labels have no Latin letters', async () => {
    const form = await publish([field('写真', 'file'), field('書類', 'file')])
    await post(form.url, new File(['1'], 'a.txt'), new File(['2'], 'b.txt'))
    const [{data}] = await form.reach('success')
    const {binary} = data.resultData.runData.Form[0].data.main[0][0]
    expect(Object.values(binary).map(({fileName}) => fileName)).toEqual(['a.txt', 'b.txt'])
  })

  test('keeps every answer whose label something else has too', async () => {
    const form = await publish(['Name', 'Name_1', 'Name', 'Name', 'formMode'].map((label) => field(label)))
    await post(form.url, 'a', 'b', 'c', 'd', 'e')
    expect(await form.answers()).toMatchObject({
      Name_2: 'a',
      Name_1: 'b',
      Name_3: 'c',
      Name: 'd',
      formMode_1: 'e',
      formMode: 'production',
    })
  })

  test('tells the sender that the workflow failed, but not why', async () => {
    const form = await publish([field('A')], {responseMode: 'lastNode'}, [nodes.fail('private')])
    const {status, body} = await post(form.url, 'a')
    expect([status, body.includes('Something went wrong'), body.includes('private')]).toEqual([500, true, false])
  })
})

describe('a page', () => {
  test('that is sent twice starts one execution, whose answer both posts get', async () => {
    const redirect = nodes.respond({respondWith: 'redirect', redirectURL: '=https://pay.example/{{ $execution.id }}'})
    const form = await publish([field('CV', 'file')], {responseMode: 'responseNode'}, [mock.node('twice'), redirect])
    const [submit, release, file] = [await open(form.url), mock.hold('twice'), new File(['x'.repeat(1e5)], 'cv.txt')]
    const racing = [submit(file), submit(file)]
    await mock.reached('twice')
    release()
    const answers = [...(await Promise.all(racing)), await submit(file)]
    const [{id}, ...others] = await form.executions()
    expect(others).toEqual([])
    for (const {status, headers} of answers)
      expect([status, headers.get('location')]).toEqual([303, `https://pay.example/${id}`])
  })

  test('that is sent again with other answers gives them back, to be sent anew', async () => {
    const form = await publish([field('Name')])
    const submit = await open(form.url)
    await submit('Ada')
    const returned = await submit('Bob')
    expect(returned).toMatchObject({status: 409, body: expect.stringContaining('value="Bob"')})
    expect(await form.executions()).toHaveLength(1)
    await sender(form.url, returned)('Bob')
    await form.reach('success', 2)
  })

  test('that is sent again with another file of the same name and size is not thanked for it', async () => {
    const submit = await open((await publish([field('Scan', 'file')])).url)
    const statuses = []
    for (const letter of 'aab') statuses.push((await submit(new File([letter.repeat(1e5)], 'scan.bmp'))).status)
    expect(statuses).toEqual([200, 200, 409])
  })

  test('of a form that has changed comes back with its answers under their labels', async () => {
    const form = await publish([field('Name'), field('City')])
    const submit = await open(form.url)
    const values = [field('Team', 'text', {defaultValue: 'Red'}), field('City'), field('Name')]
    await instance.must(
      'PUT',
      `/workflows/${form.id}`,
      chain([nodes.node('Form', 'formTrigger', 2.3, {path: form.path, formFields: {values}})]),
    )
    await instance.must('POST', `/workflows/${form.id}/publish`)
    const {status, body} = await submit('Ada', 'London')
    const shown = [...body.matchAll(/type="text" value="(.*?)"/g)].map(([, value]) => value)
    expect([status, shown, await form.executions()]).toEqual([409, ['Red', 'London', 'Ada'], []])
  })

  test('is not outdated by a label that differs each time', async () => {
    const form = await publish([field('={{ Math.random() }}')])
    expect((await (await open(form.url))('a')).status).toBe(200)
  })

  test('answers only its own pause, and only the page that did so is thanked', async () => {
    const {url, workflow} = await pause(ask('First', {options: {formSubmittedText: 'One down'}}), ask('Second'))
    const [ada, bob] = [await open(url), await open(url)]
    for (const {body} of [...(await Promise.all([ada('yes'), ada('yes')])), await ada('yes')])
      expect(body).toContain('One down')
    expect([(await bob('yes')).status, (await ada('no')).status]).toEqual([409, 409])
    expect(await workflow.executions('waiting')).toHaveLength(1)
  })

  test('is answered as before when its execution has ended and was not saved', async () => {
    const submit = await open((await pause(ask('Verdict'), nodes.fail())).url)
    expect([await submit('yes'), await submit('yes'), await submit('no')].map(({status}) => status)).toEqual([
      500, 500, 404,
    ])
  })
})

describe('a Wait for a form', () => {
  test('waits on after a bad post, and refuses a post after the end with 409', async () => {
    const {url} = await pause(ask('Verdict'))
    const statuses = [await post(url, ''), await post(url, 'yes'), await post(url, 'no')].map(({status}) => status)
    expect(statuses).toEqual([400, 200, 409])
  })

  test('is also reached from the resume URL for webhooks', async () => {
    const {url} = await pause(ask('Verdict'))
    const {status, headers} = await call(url.replace('form-waiting', 'webhook-waiting'), {method: 'GET'})
    expect([status, headers.get('location')]).toEqual([307, url])
  })

  test('answers the post to the first form while a second one waits', async () => {
    const {url, workflow} = await pause(ask('First'), ask('Second'))
    expect((await post(url, 'one')).status).toBe(200)
    expect((await call(url, {method: 'GET'})).body).toContain('Second')
    await post(url, 'two')
    const [execution] = await workflow.reach('success')
    expect(['First', 'Second'].map((name) => outputOf(execution, name)[0][name])).toEqual(['one', 'two'])
  })
})
