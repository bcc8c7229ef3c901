import {CALLING_WORKLOADS} from './calling-workloads.js'
import {type Check, inTurns, ratio} from './growth.js'
import {CONNECTIONS, load} from './load.js'
import {withService} from './service.js'
import {type Subject, type Topology, withSubject} from './subject.js'
import {type Deployed, deploy} from './workloads.js'

/** The workflow's own, and those of its four nodes. */
const SPANS_A_CALL = 5
const MAX_COST = 0.3

/** `calls` on an instance without tracing and one with it, in turns. Dropping spans would be cheap, so they are counted. */
export function tracing(topology: Topology, seconds: number): Promise<Check[]> {
  return withService((url) => {
    const env = {N8N_OTEL_ENABLED: 'true', N8N_OTEL_EXPORTER_OTLP_ENDPOINT: url}
    return withSubject({topology}, (plain) =>
      withSubject({topology, env}, (traced) => compare([plain, traced], url, seconds)),
    )
  })
}

async function compare(subjects: [Subject, Subject], url: string, seconds: number): Promise<Check[]> {
  const deployed = await Promise.all(
    subjects.map(async ({instance}) => deploy(instance, await CALLING_WORKLOADS.calls(instance, url))),
  )
  let tracedCalls = 0
  const rate = async (side: 0 | 1): Promise<number> => {
    const options = {connections: CONNECTIONS, seconds: seconds / 4}
    const {perSecond, count} = await load(subjects[side].instance, deployed[side] as Deployed, options)
    if (side === 1) tracedCalls += count
    return perSecond
  }
  await inTurns(3, rate)
  const [off, on] = await inTurns(7, rate)
  await subjects[1].instance.halt('SIGTERM')
  const {spans} = (await (await fetch(`${url}/spans`)).json()) as {spans: number}
  return [
    ratio('Share of the rate that tracing costs', [off - on, off], 'calls a second', MAX_COST),
    {
      what: 'Spans that the collector lacks or has twice',
      value: Math.abs(SPANS_A_CALL * tracedCalls - spans),
      atMost: 0,
    },
  ]
}
