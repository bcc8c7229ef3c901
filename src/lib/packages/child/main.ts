// The entry point of a package host.

import {writeSync} from 'node:fs'
import {createRequire} from 'node:module'
import {Worker} from 'node:worker_threads'
import {messageOf} from '../../support/errors.js'
import {leaveSignalsToParent} from '../../support/parent.js'
import {Resources} from '../../support/resources.js'
import {restoreTexts} from '../../support/shared-texts.js'
import {CallChannel, type Parcel, type Peer} from '../call-channel.js'
import type {CallFacts, HostMethods, NodeServices} from '../protocol.js'
import {execute} from './execute.js'
import {Loader} from './loader.js'
import {NodeCall} from './node-call.js'
import {authenticateForHttpRequest} from './requests/for-http-request.js'
import {installStandIns} from './stand-ins.js'
import {inTimeZone, type Luxon} from './time-zones.js'
import {hook, listen, poll} from './triggers.js'
import {useMemory} from './use-memory.js'
import {receiveWebhook} from './webhook.js'

installStandIns()

let loader: Loader
/** Never closed: they end with this process. */
const resources = new Resources()

/** Nodes leave it to n8n to give their own copy of Luxon the workflow's time zone. */
function asCall<T>(facts: CallFacts, caller: Peer<NodeServices>, work: (call: NodeCall) => T, signal?: AbortSignal): T {
  const luxon = loader.dependency<Luxon>(facts.type, 'luxon')
  const {inputs, parameters, snapshot, texts} = facts
  if (texts) Object.assign(facts, restoreTexts({inputs, parameters, snapshot}, texts))
  return inTimeZone(facts.snapshot.timezone, luxon, () => work(new NodeCall(facts, caller, loader, resources, signal)))
}

const channel = new CallChannel<Record<never, never>, HostMethods>((messages) => process.send?.(messages), {
  configure(settings) {
    loader = new Loader(settings)
  },
  ping() {},
  describe: (name) => JSON.stringify(loader.describe(name)),
  execute: (facts, caller) => asCall(facts, caller, (call) => execute(call, caller, facts.response)),
  poll: (facts, caller) => asCall(facts, caller, poll),
  // A listener that is told to stop still has to say goodbye to its service.
  listen: (facts, caller) => asCall(facts, caller, (call) => listen(call, caller), new AbortController().signal),
  hook: (facts, caller) => asCall(facts, caller, (call) => hook(call, facts.webhook, facts.wish)),
  webhook: (facts, caller) => asCall(facts, caller, (call) => receiveWebhook(call, caller, facts.request)),
  useMemory: (facts, caller) => asCall(facts, caller, (call) => useMemory(call, caller, facts.use)),
  authenticate: (facts, caller) =>
    asCall(facts, caller, (call) =>
      authenticateForHttpRequest(call, facts, (request) => caller.call('attempt', request)),
    ),
})

process.on('message', (messages) => channel.receive(messages as Parcel[]))
// Calls that finished in the turn in which another ends the process keep their results.
process.on('exit', () => process.connected && channel.flush())
process.on('disconnect', () => process.exit())
const orphanWatch = createRequire(import.meta.url).resolve('#dist/lib/packages/child/orphan-watch.js')
new Worker(orphanWatch, {workerData: process.ppid}).unref()

// Libraries leave promises rejected as connections close. After an exception, though, some node may never finish.
process.on('unhandledRejection', (reason) => console.error(`Unhandled rejection: ${messageOf(reason)}`))
process.on('uncaughtException', (error) => {
  writeSync(2, `Uncaught: ${messageOf(error)}\n`)
  process.exit(1)
})
leaveSignalsToParent('SIGINT', 'SIGTERM')
