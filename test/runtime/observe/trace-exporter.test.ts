import {TracerProvider} from '@opentelemetry/sdk-trace'
import {expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {Exporter} from '../../../src/lib/runtime/observe/traces/exporter.js'
import {systemClock} from '../../../src/lib/support/clock.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {startCollector} from '../../helpers/collector.js'
import {until} from '../../helpers/instance.js'

test("a flood of nodes' spans is cut off with one warning, and leaves room for their workflow's", async () => {
  const collector = await startCollector()
  onTestFinished(collector.close)
  const {tracing, log} = readSettings(collector.env)
  const lines = []
  const exporter = new Exporter(
    tracing,
    createLogger(log, (line) => lines.push(line)),
    systemClock,
  )
  const tracer = new TracerProvider({spanProcessors: [exporter]}).getTracer('test')

  for (let count = 0; count < 20_000; count++) tracer.startSpan('node.execute').end()
  tracer.startSpan('workflow.execute').end()
  await until(() => collector.requests.some(({body}) => body.includes('workflow.execute')))
  await exporter.shutdown()

  // One batch had left before the queue filled.
  expect(collector.spans()).toHaveLength(2048 + 12_288 + 1)
  expect(lines).toEqual([expect.stringContaining('faster than the collector takes them')])
})
