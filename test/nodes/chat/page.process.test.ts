import {afterAll, expect, test} from 'vitest'
import {say} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'
import {describeWith, findProgram} from '../../helpers/services.js'
import {publish, STREAMING} from './chats.js'

const instance = await LocalInstance.open()
afterAll(() => instance.remove())

describeWith('chromium', 'a hosted chat in a browser', () => {
  test('shows plain and streamed replies as text', async ({onTestFinished}) => {
    const {chromium} = await import('playwright-core')
    const browser = await chromium.launch({executablePath: findProgram('chromium')})
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    const hosted = {mode: 'hostedChat', initialMessages: '<i>Hello'}
    for (const chat of [
      await publish(instance, hosted, [nodes.set('{output: "Re: " + $json.chatInput}')]),
      await publish(instance, {...hosted, ...STREAMING}, [say('Reply', '=Re: {{ $json.chatInput }}')]),
    ]) {
      await page.goto(chat.url)
      await page.getByLabel('Message').fill('<b>hi')
      await page.keyboard.press('Enter')
      await expect.poll(() => page.locator('#log p').allTextContents()).toEqual(['<i>Hello', '<b>hi', 'Re: <b>hi'])
    }
  })
})
