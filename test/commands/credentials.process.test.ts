import type {Browser} from 'playwright-core'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes} from '../helpers/instance.js'
import {CLIENT, startProvider} from '../helpers/provider.js'
import {describeWith, startChromium} from '../helpers/services.js'
import {onTerminal} from '../helpers/terminal.js'
import {packagesFolder} from '../packages/installed.js'

const TYPE = 'portalMailOAuth2Api'
const env = {BATON_PACKAGES: packagesFolder(['n8n-nodes-portal'])}
const [instance, provider] = await Promise.all([LocalInstance.served(env), startProvider()])
afterAll(() => instance.remove().then(provider.close))

async function fieldsOf(name: string) {
  const {deployment, credentials} = instance.running.core
  return credentials.open((await deployment.refresh()).credentials.find((each) => each.name === name))
}

test("a terminal asks for the fields of a package's type that apply, and shows no secret", async () => {
  const terminal = onTerminal(instance, ['credentials:set', 'Asked', '--type', TYPE, '--field', 'clientId=me'])
  const answers = [
    ['? Site', '\r'],
    ['is required', 'https://portal.example\r'],
    ['? Custom Scopes', '\r'],
    ['? PIN', 'hidden-pin\r'],
    ['? clientSecret', 'hidden-secret\r'],
  ]
  for (const [question, keys] of answers) {
    await terminal.shows(question)
    terminal.type(keys)
  }
  expect(await terminal.exited).toBe(0)
  expect(terminal.text).toContain('Now sign in: baton credentials:connect Asked')
  expect(terminal.text).not.toMatch(/hidden-|Enabled Scopes/)
  expect(await fieldsOf('Asked')).toEqual({
    site: 'https://portal.example',
    clientId: 'me',
    clientSecret: 'hidden-secret',
    pin: 'hidden-pin',
  })
})

describeWith('chromium', 'credentials:connect', () => {
  let browser: Browser
  beforeAll(async () => {
    browser = await startChromium()
  })
  afterAll(() => browser.close())

  async function signIn(name: string, choice: string) {
    const terminal = onTerminal(instance, ['credentials:connect', name])
    await terminal.shows('Waiting for the browser')
    const [link] = /^http\S+/m.exec(terminal.text)
    const page = await browser.newPage()
    await page.goto(link)
    await page.getByRole('link', {name: choice}).click()
    await page.waitForURL(/oauth2-credential/)
    return {link: new URL(link), page, code: await terminal.exited, printed: terminal.text}
  }

  test("signs in with all that a package's type inherits, and its token then goes with a request", async () => {
    const data = {...CLIENT, site: provider.url}
    await instance.must('PUT', '/credentials', {name: 'Mail', type: TYPE, data})
    const {link, page, code, printed} = await signIn('Mail', 'Allow')
    expect([code, printed]).toEqual([0, expect.stringContaining('Connected "Mail".')])
    expect(await page.title()).toBe('Connected')
    expect(Object.fromEntries(link.searchParams)).toMatchObject({
      tenant: 'main',
      access_type: 'offline',
      code_challenge_method: 'S256',
    })
    expect(provider.exchanges.at(-1).form.client_id).toBe(CLIENT.clientId)
    expect(Object.keys(await fieldsOf('Mail')).sort()).toEqual([...Object.keys(data), 'oauthTokenData'].sort())

    const parameters = {url: `${provider.url}/me`, authentication: 'predefinedCredentialType', nodeCredentialType: TYPE}
    const call = {...nodes.node('Call', 'httpRequest', 4.2, parameters), credentials: {[TYPE]: {name: 'Mail'}}}
    const workflow = await instance.deploy([nodes.hook(), call])
    expect((await workflow.call()).body.authorization).toBe('Bearer =for mail.read mail.send')
    await page.reload()
    expect(await page.title()).toBe('This sign-in is over')
  })

  test('fails when the person says no, and shows what the service said as text', async () => {
    await instance.must('PUT', '/credentials', {name: 'Shop', type: 'oAuth2Api', data: provider.fields})
    const {page, code, printed} = await signIn('Shop', 'Deny')
    expect([code, printed]).toEqual([1, expect.stringContaining('access_denied')])
    expect(await page.locator('body').innerText()).toContain('<b>No</b>')
    expect(await fieldsOf('Shop')).toEqual(provider.fields)
  })
})
