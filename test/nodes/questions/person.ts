import {once} from 'node:events'
import {request} from 'node:http'
import {text} from 'node:stream/consumers'
import {SMTPServer} from 'smtp-server'
import {afterAll} from 'vitest'
import {call, type Instance, nodes, until} from '../../helpers/instance.js'

export const BROWSER = {
  'user-agent': 'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
  accept: 'text/html,*/*',
}
export const TWO_BUTTONS = {approvalOptions: {values: {approvalType: 'double'}}}
export const AN_HOUR = {limitWaitTime: {values: {}}}

export const click = (url: string) => call(url, {method: 'GET', headers: BROWSER})

export function submit(url: string, ...values: (string | File)[]) {
  const body = new FormData()
  for (const [index, value] of values.entries()) body.append(`field-${index}`, value)
  return call(url, {body, headers: BROWSER})
}

/** Sends these headers and no others, and gives the status. */
export async function knock(url: string, headers: object, method = 'GET') {
  const [response] = await once(request(url, {method, headers}).end(), 'response')
  return response.resume().statusCode
}

/** An SMTP server for the length of a test file. It refuses any recipient called `nobody`. */
export async function startMailbox() {
  const mails: {to: string; html: string; links: Record<string, string>}[] = []
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    onRcptTo: ({address}, _session, done) => done(address.startsWith('nobody@') ? new Error('Who?') : undefined),
    async onData(stream, {envelope}, done) {
      const source = (await text(stream)).replaceAll('=\r\n', '').replaceAll('=3D', '=')
      const html = source.slice(source.indexOf('<!doctype'))
      const anchors = [...html.matchAll(/<a href="(.*?)".*?>(.*?)<\/a>/g)]
      const links = Object.fromEntries(anchors.map(([, url, label]) => [label, url.replaceAll('&amp;', '&')]))
      mails.push({to: envelope.rcptTo[0].address, html, links})
      done()
    },
  }).on('error', () => {})
  await once(server.listen(0, '127.0.0.1'), 'listening')
  afterAll(() => void server.close())
  const smtp = {host: '127.0.0.1', port: server.server.address().port, secure: false}
  let count = 0

  /** A Send Email node that asks a recipient of its own, and that recipient's mails. */
  async function recipient(instance: Instance, parameters = {}) {
    const toEmail = `person-${count++}@example.test`
    const given = {operation: 'sendAndWait', fromEmail: 'desk@example.test', toEmail, message: 'Ship?', ...parameters}
    const node = {...nodes.node('Ask', 'emailSend', 2.1, given), ...(await instance.credential('smtp', smtp))}
    const all = () => mails.filter(({to}) => to === toEmail)
    return {node, all, mail: (index = 0) => until(() => all()[index])}
  }

  /** Starts a workflow that asks about two orders, and gives its mail once it waits. */
  async function ask(instance: Instance, parameters = {}, later: object[] = [], settings = {}) {
    const person = await recipient(instance, parameters)
    const start = [nodes.hook('onReceived'), nodes.split('body.orders')]
    const workflow = await instance.deploy([...start, person.node, ...later], settings)
    await workflow.call({orders: [{order: '<b>7</b>'}, {order: 8}]})
    const [{id}] = await workflow.reach('waiting')
    const status = async () => (await instance.must('GET', `/executions/${id}`)).status
    return {...person, ...(await person.mail()), workflow, id, status}
  }

  return {recipient, ask}
}
