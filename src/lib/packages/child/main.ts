// The entry point of a package host.
import {writeSync} from 'node:fs'
import {Worker} from 'node:worker_threads'
import {messageOf} from '../../support/errors.js'
import {Channel, type Message, type Peer} from '../channel.js'
import type {Briefing, HostMethods, NodeServices} from '../protocol.js'
import {execute} from './execute.js'
import {Loader} from './loader.js'
import {NodeCall} from './node-call.js'
import {authenticateForHttpRequest} from './requests/for-http-request.js'
import {hook, listen, poll} from './triggers.js'
import {receiveWebhook} from './webhook.js'

let loader: Loader

const callOf = (briefing: Briefing, caller: Peer<NodeServices>): NodeCall => new NodeCall(briefing, caller, loader)

const channel = new Channel<Record<never, never>, HostMethods>((message) => process.send?.(message), {
  configure(settings) {
    loader = new Loader(settings)
  },
  ping() {},
  describe: (name) => JSON.stringify(loader.describe(name)),
  execute: (briefing, caller) => execute(callOf(briefing, caller)),
  poll: (briefing, caller) => poll(callOf(briefing, caller)),
  // A listener that is told to stop still has to say goodbye to its service.
  listen: (briefing, caller) => listen(new NodeCall(briefing, caller, loader, new AbortController().signal), caller),
  hook: (briefing, caller) => hook(callOf(briefing, caller), briefing.webhook, briefing.wish),
  webhook: (briefing, caller) => receiveWebhook(callOf(briefing, caller), briefing.request),
  authenticate: (briefing, caller) =>
    authenticateForHttpRequest(callOf(briefing, caller), briefing, (request) => caller.call('attempt', request)),
})

process.on('message', (message) => channel.receive(message as Message))
process.on('disconnect', () => process.exit())
new Worker(new URL('orphan-watch.js', import.meta.url), {workerData: process.ppid}).unref()

// Libraries leave promises rejected as connections close. After an exception, though, some node may never finish.
process.on('unhandledRejection', (reason) => console.error(`Unhandled rejection: ${messageOf(reason)}`))
process.on('uncaughtException', (error) => {
  writeSync(2, `Uncaught: ${messageOf(error)}\n`)
  process.exit(1)
})
// Ctrl-C reaches the whole process group, but the parent still needs us while it drains.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {})
