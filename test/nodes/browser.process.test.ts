import type {Browser} from 'playwright-core'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {say} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes, outputOf, startMock, until} from '../helpers/instance.js'
import {serve} from '../helpers/outside.js'
import {describeWith, startChromium} from '../helpers/services.js'
import {publish as publishChat, STREAMING} from './chat/chats.js'
import {ask, field, formsOn, required, sizes} from './forms/forms.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const {publish, pause} = formsOn(instance)

describeWith('chromium', 'in a browser', () => {
  let browser: Browser
  beforeAll(async () => {
    browser = await startChromium()
  })
  afterAll(() => browser.close())

  test('a form counts once after a second click, a reload, and Back', async () => {
    const form = await publish([field('Name')], {responseMode: 'lastNode'}, [mock.node('click')])
    const release = mock.hold('click')
    const page = await browser.newPage()
    await page.goto(form.url)
    await page.getByLabel('Name').fill('Ada')
    const {x, y} = await page.getByRole('button').boundingBox()
    await page.mouse.click(x + 5, y + 5)
    await mock.reached('click')
    await Promise.all([page.waitForEvent('request'), page.mouse.click(x + 5, y + 5)])
    release()
    await page.getByText('Thank you').waitFor()
    expect((await page.reload()).request().method()).toBe('POST')
    await page.getByText('Thank you').waitFor()
    await page.goBack()
    await page.getByLabel('Name').fill('Ada')
    await page.getByRole('button').click()
    await page.getByText('Thank you').waitFor()
    expect(await form.executions()).toHaveLength(1)

    await page.goto(`${form.url}?from=a%26b`)
    await page.getByLabel('Name').fill('Ada')
    await page.getByRole('button').click()
    const items = (await form.reach('success', 2)).map((execution) => outputOf(execution, 'Form')[0])
    expect(items.map((item) => item.formQueryParameters)).toEqual([undefined, {from: 'a&b'}])
  })

  test('a form gives no second approval on a reload or Back', async () => {
    const {url, workflow} = await pause(ask('First'), ask('Second'))
    const page = await browser.newPage()
    await page.goto(url)
    const approve = async () => {
      await page.getByLabel('First').fill('yes')
      await page.getByRole('button').click()
      await page.getByText('Thank you').waitFor()
    }
    await approve()
    await page.reload()
    await page.goBack()
    await approve()
    expect(await workflow.executions('waiting')).toHaveLength(1)
  })

  test('a form is filled in by its labels, corrected, sent and left for its redirect', async () => {
    const after = await serve()
    const form = await publish(
      [
        field('Name <b>', 'text', required),
        field('Age', 'number'),
        field('Size', 'dropdown', sizes),
        field('Spares', 'checkbox', {...sizes, limitSelection: 'range', maxSelections: 2}),
        field('Photo', 'file', {multipleFiles: false}),
      ],
      {
        formTitle: 'Order a shirt',
        formDescription: 'It takes <b>one minute</b>.',
        options: {respondWithOptions: {values: {respondWith: 'redirect', redirectUrl: `${after.url}/done`}}},
      },
    )
    const page = await browser.newPage()
    await page.goto(form.url)

    await page.getByLabel('Name <b>').fill('Zoë')
    await page.getByLabel('Size').selectOption('<L>')
    for (const box of await page.getByRole('group', {name: 'Spares'}).getByRole('checkbox').all()) await box.check()
    await page.getByRole('button', {name: 'Submit'}).click()
    expect(await page.getByRole('alert').innerText()).toContain('Spares: Choose at most 2.')
    await page.getByRole('checkbox', {name: 'M', exact: true}).uncheck()
    await page.getByLabel('Photo').setInputFiles({name: 'Zoë.png', mimeType: 'image/png', buffer: Buffer.from('png')})
    await page.getByLabel('Age').press('Enter')

    expect(await until(() => after.requests[0])).toMatchObject({method: 'GET', path: '/done'})
    expect(await form.answers()).toMatchObject({
      'Name <b>': 'Zoë',
      Age: null,
      Size: '<L>',
      Spares: ['S', '<L>'],
      Photo: {filename: 'Zoë.png', mimetype: 'image/png', size: 3},
    })
  })

  test('a form asks for a lost file after each mistake, and Back shows the page that was left', async () => {
    const form = await publish([field('Age', 'number'), field('Photo', 'file')])
    const page = await browser.newPage()
    const send = async (age: string) => {
      await page.getByLabel('Age').fill(age)
      await Promise.all([page.waitForEvent('load'), page.getByText('Submit').click()])
    }
    await page.goto(form.url)
    await page.getByLabel('Photo').setInputFiles({name: 'a.png', mimeType: 'image/png', buffer: Buffer.from('png')})
    for (const age of ['1'.repeat(20), '2'.repeat(20)]) {
      await send(age)
      expect(await page.getByRole('alert').innerText()).toContain('Photo: Please attach this again.')
    }
    await send('36')
    await page.goBack()
    expect(await page.getByRole('alert').innerText()).toContain('Age: This number is too long')
    await page.goForward()
    expect(await page.locator('h1').innerText()).toBe('Thank you')
    expect(await form.executions()).toHaveLength(1)
  })

  test('a hosted chat says when it is busy, shows an object, and fits a phone', async () => {
    const page = await browser.newPage({viewport: {width: 320, height: 600}})
    const chat = await publishChat(instance, {mode: 'hostedChat'}, [
      mock.node('busy'),
      nodes.set('{output: {size: 7} }'),
    ])
    const release = mock.hold('busy')
    await page.goto(chat.url)
    await page.getByLabel('Message').fill('hi')
    await page.keyboard.press('Enter')
    await mock.reached('busy')
    expect(await page.getByRole('status').innerText()).toBe('Working on a reply…')
    release()
    await page.getByText('"size": 7').waitFor()
    await expect.poll(() => page.getByRole('status').innerText()).toBe('')
    expect((await page.getByRole('button').boundingBox()).height).toBeLessThan(50)
  })

  test('a hosted chat that streams says so when no node has replied', async () => {
    const page = await browser.newPage()
    await page.goto((await publishChat(instance, {mode: 'hostedChat', ...STREAMING}, [nodes.set('{a: 1}')])).url)
    await page.getByLabel('Message').fill('hi')
    await page.keyboard.press('Enter')
    await expect.poll(() => page.locator('#log p').last().innerText()).toContain('no reply was given')
  })

  test('a hosted chat that was unpublished says that the message did not arrive', async () => {
    const page = await browser.newPage()
    const chat = await publishChat(instance, {mode: 'hostedChat'}, [])
    await page.goto(chat.url)
    await instance.must('POST', `/workflows/${chat.id}/deactivate`)
    await page.getByLabel('Message').fill('hi')
    await page.keyboard.press('Enter')
    await expect.poll(() => page.locator('#log p').last().innerText()).toContain('no longer available')
  })

  test('a hosted chat shows plain and streamed replies as text', async () => {
    const page = await browser.newPage()
    const hosted = {mode: 'hostedChat', initialMessages: '<i>Hello'}
    for (const chat of [
      await publishChat(instance, hosted, [nodes.set('{output: "Re: " + $json.chatInput}')]),
      await publishChat(instance, {...hosted, ...STREAMING}, [say('Reply', '=Re: {{ $json.chatInput }}')]),
    ]) {
      await page.goto(chat.url)
      await page.getByLabel('Message').fill('<b>hi')
      await page.keyboard.press('Enter')
      await expect.poll(() => page.locator('#log p').allTextContents()).toEqual(['<i>Hello', '<b>hi', 'Re: <b>hi'])
    }
  })
})
