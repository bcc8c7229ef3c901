import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes, outputOf} from '../helpers/instance.js'
import {field, formsOn} from '../nodes/forms/forms.js'
import {BROWSER} from '../nodes/questions/person.js'

const instance = await LocalInstance.open({N8N_FORMDATA_FILE_SIZE_MAX: '1'})
afterAll(() => instance.remove())

const JAVA = {'user-agent': 'Java/21', accept: 'text/html, image/gif, image/jpeg, */*; q=.2'}

async function expectPageAndJson(url: string, status: number, words: string, init: RequestInit = {method: 'GET'}) {
  const page = await call(url, {...init, headers: BROWSER})
  expect(page).toMatchObject({status, body: expect.stringContaining(words)})
  expect(page.body).not.toMatch(/execution|webhook/i)
  for (const headers of [{}, JAVA]) {
    expect(await call(url, {...init, headers})).toMatchObject({status, body: expect.any(Object)})
  }
}

test.for(['/form/unknown', '/webhook/unknown/chat', '/form-wai', '/webhook-waiting/999999', '/webhook-waiting/'])(
  'a browser gets a page for %s, and a script its JSON',
  (path) => expectPageAndJson(instance.url + path, 404, 'nothing at this address'),
)

test('a browser is told that a link is cut off, or has been used', async () => {
  const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.link(), nodes.pause({httpMethod: 'GET'})])
  await workflow.call()
  const [{url}] = outputOf((await workflow.reach('waiting'))[0], 'Link')
  await expectPageAndJson(url.slice(0, -9), 401, 'cut off')
  await call(url, {method: 'GET'})
  await workflow.reach('success')
  await expectPageAndJson(url, 409, 'used already')
})

test('a browser is told that a file is too large, and that nothing has counted', async () => {
  const form = await formsOn(instance).publish([field('Scan', 'file')])
  const body = new FormData()
  body.set('field-0', new File([Buffer.alloc(2 ** 21)], 'scan.bmp'))
  await expectPageAndJson(form.url, 413, 'have not been recorded. The limit is 1 MB.', {body})
  body.set('field-0', new File([Buffer.alloc(18 * 2 ** 20)], 'scan.bmp'))
  await expectPageAndJson(form.url, 413, 'The limit is 1 MB for one file, and 17 MB in all.', {body})
  expect(await form.executions()).toEqual([])
})

test('the API answers a browser in JSON', async () => {
  expect((await call(`${instance.url}/api/v1/unknown`, {method: 'GET', headers: BROWSER})).body).toBeTypeOf('object')
})
