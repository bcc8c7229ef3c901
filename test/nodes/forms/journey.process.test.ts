import {readFileSync} from 'node:fs'
import {expect, onTestFinished, test} from 'vitest'
import {Instance, nodes, outputOf, until} from '../../helpers/instance.js'
import {describeWith, startChromium} from '../../helpers/services.js'
import {click, startMailbox} from '../questions/person.js'
import {ending, field, formPage, formsOn, required, sizes} from './forms.js'

const mailbox = await startMailbox()
const SLOW = {offline: false, latency: 600, downloadThroughput: 50_000, uploadThroughput: 50_000}

describeWith('chromium', 'a form of three pages, on a phone without scripts', () => {
  test('goes through an upload, a double click, an approval, a killed main and Back', async () => {
    const [instance, browser] = await Promise.all([
      Instance.start(['hypervisor', '--mains', '2', '--workers', '1']),
      startChromium(),
    ])
    onTestFinished(() => browser.close().then(() => instance.remove()))
    const approver = await mailbox.recipient(instance)
    const form = await formsOn(instance).publish([field('Name', 'text', required)], {formTitle: 'Apply'}, [
      formPage('Upload', [field('CV', 'file', {...required, multipleFiles: false})]),
      approver.node,
      formPage('Shirt', [field('Size', 'radio', sizes)]),
      nodes.set("{name: $('Form').item.json.Name, approved: $('Ask').item.json.data.approved, size: $json.Size}"),
      ending({respondWith: 'returnBinary', inputDataFieldName: 'CV', completionTitle: '=Welcome, {{ $json.name }}'}),
    ])
    const page = await browser.newPage({viewport: {width: 320, height: 600}, javaScriptEnabled: false})
    const network = await page.context().newCDPSession(page)
    await page.goto(form.url)
    await page.getByLabel('Name').fill('<b>Ada')
    await page.getByRole('button', {name: 'Submit'}).click()

    const cv = Buffer.alloc(20_000, 'looms')
    await page.getByLabel('CV').setInputFiles({name: 'cv.txt', mimeType: 'text/plain', buffer: cv})
    await network.send('Network.enable')
    await network.send('Network.emulateNetworkConditions', SLOW)
    const {x, y} = await page.getByRole('button', {name: 'Submit'}).boundingBox()
    const posts = []
    page.on('request', (request) => request.method() === 'POST' && posts.push(request))
    await page.mouse.click(x + 5, y + 5)
    // The first click has counted, and its answer is still on its way.
    const {links} = await approver.mail()
    await page.mouse.click(x + 5, y + 5)
    await page.getByRole('heading', {name: 'Please wait'}).waitFor()
    expect(posts).toHaveLength(2)
    await network.send('Network.emulateNetworkConditions', {...SLOW, latency: 0})

    // Just after a reload, so that the kill cuts off no page in mid-flight.
    const [{pid}] = await instance.children('main')
    await page.waitForEvent('load')
    process.kill(pid, 'SIGKILL')
    await until(async () => (await instance.children('main')).every((main) => main.pid !== pid))
    await until(async () => (await click(links.Approve)).status === 200)
    await page.getByLabel('M', {exact: true}).check()

    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', {name: 'Submit'}).click(),
    ])
    expect(readFileSync(await download.path())).toEqual(cv)
    expect(await page.getByRole('heading').innerText()).toBe('Welcome, <b>Ada')
    await page.goBack()
    await page.getByLabel('M', {exact: true}).check()
    await page.getByRole('button', {name: 'Submit'}).click()
    await page.getByRole('link', {name: 'Download cv.txt'}).waitFor()

    const executions = await form.reach('success')
    expect(outputOf(executions[0], 'End')).toEqual([{name: '<b>Ada', approved: true, size: 'M'}])
    expect([(await form.executions()).length, approver.all().length]).toEqual([1, 1])
  })
})
