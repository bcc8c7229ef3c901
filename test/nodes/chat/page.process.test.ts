import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'
import {describeWith, startChromium} from '../../helpers/services.js'
import {publish} from './chats.js'
import {approval, ask, BROWSER, RESPONSE_NODES, tell} from './sockets.js'

describeWith('chromium', "a hosted chat's page", () => {
  test('shows messages as text, and takes replies and choices, through a restart', async () => {
    const [instance, browser] = await Promise.all([LocalInstance.open(), startChromium()])
    onTestFinished(() => browser.close().then(() => instance.remove()))
    const chat = await publish(instance, RESPONSE_NODES, [
      tell('Hello', '<b>Hello'),
      ask('Size'),
      approval('Sure', {message: '=One {{ $json.chatInput }}?', blockUserInput: true}),
      tell('Verdict', '=Approved: {{ $json.data.approved }}'),
      nodes.fail('private'),
    ])
    const page = await browser.newPage({userAgent: BROWSER})
    const send = page.getByRole('button', {name: 'Send'})
    const type = (text: string) =>
      page
        .getByLabel('Message')
        .fill(text)
        .then(() => send.click())
    await page.goto(chat.url)
    await type('Tea')
    await page.getByText('Size?').waitFor()
    await instance.halt('SIGTERM')
    await instance.boot()
    await type('<i>large')
    await page.getByRole('button', {name: 'No'}).waitFor()
    expect(await send.isDisabled()).toBe(true)
    await page.getByRole('button', {name: 'Yes'}).click()
    await expect
      .poll(() => page.locator('#log p').allTextContents(), {timeout: 20_000})
      .toEqual(['Tea', '<b>Hello', 'Size?', '<i>large', 'One <i>large?', 'Yes', 'Approved: true', 'Error in workflow'])
    await type('Again')
    await chat.reach('waiting')
  })
})
