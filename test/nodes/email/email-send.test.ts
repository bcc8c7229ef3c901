import {once} from 'node:events'
import {text} from 'node:stream/consumers'
import {SMTPServer} from 'smtp-server'
import {expect, onTestFinished, test} from 'vitest'
import {callOut, fileItem, withoutClaim} from '../../helpers/outside.js'

async function send(parameters: object, {password = 'hush', ...surroundings} = {}) {
  const mails: {to: string[]; source: string}[] = []
  const server = new SMTPServer({
    onAuth: (login, _session, done) => (login.password === 'hush' ? done(null, {user: 1}) : done(new Error('Who?'))),
    async onData(stream, {envelope}, done) {
      mails.push({to: envelope.rcptTo.map(({address}) => address), source: await text(stream)})
      done()
    },
  }).on('error', () => {})
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const credential = {host: '127.0.0.1', port: server.server.address().port, secure: false, user: 'ada', password}
  const mail = {fromEmail: 'a@example.test', toEmail: 'b@example.test', options: {allowUnauthorizedCerts: true}}
  return {mails, ...(await callOut('emailSend@2.1', {...mail, ...parameters}, {credential, ...surroundings}))}
}

test('a mail goes to all its recipients with its attachment', async () => {
  const options = {allowUnauthorizedCerts: true, bccEmail: 'c@example.test', fileAttachments: 'data'}
  const {mails, json} = await send({html: '<b>Hello</b>', options}, {items: [fileItem('content')]})
  expect(json).toMatchObject([{accepted: ['b@example.test', 'c@example.test'], rejected: []}])
  for (const part of ['<b>Hello</b>', 'filename=a.txt', btoa('content')]) expect(mails[0].source).toContain(part)
  expect(mails[0].source).not.toMatch(/^Bcc/m)
})

test("a user's text starts no header and names no file", async () => {
  const json = {subject: 'Hi\r\nBcc: c@example.test', body: {path: import.meta.filename}}
  const {mails} = await send({subject: '={{ $json.subject }}', html: '={{ $json.body }}'}, {items: [{json}]})
  expect(mails).toEqual([{to: ['b@example.test'], source: expect.stringContaining('{"path":')}])
  expect(mails[0].source).not.toMatch(/^Bcc/m)
})

test.for([
  ['with a wrong password', {}, {password: 'wrong'}, /Invalid login/],
  ['to a server with a bad certificate', {options: {}}, {}, /certificate/],
  ['without the claim', {}, {host: withoutClaim}, /claim is lost/],
])('nothing is sent %s', async ([, parameters, surroundings, message]) => {
  expect(await send(parameters, surroundings)).toMatchObject({
    mails: [],
    error: {message: expect.stringMatching(message)},
  })
})
