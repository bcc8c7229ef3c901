import {expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {unreadVariableWarnings} from '../../src/lib/config/unread.js'

test('variables that ask for what baton lacks are named in one line, without their values', async () => {
  const variables = {N8N_SSL_KEY: 'private', N8N_TEMPLATES_ENABLED: 'true', N8N_OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc'}
  expect(await unreadVariableWarnings(variables)).toEqual([
    'baton lacks what these variables ask for, and ignores them: N8N_OTEL_EXPORTER_OTLP_PROTOCOL, N8N_SSL_KEY, N8N_TEMPLATES_ENABLED',
  ])
})

test.each([
  ['N8N_PORT', '5678'],
  ['N8N_USER_FOLDER', '/data'],
  ['N8N_ENCRYPTION_KEY_FILE', '/run/secrets/key'],
  ['N8N_DIAGNOSTICS_ENABLED', 'False'],
  ['N8N_HIDE_USAGE_PAGE', 'true'],
  ['N8N_DISABLED_MODULES', 'insights'],
  ['N8N_RUNNERS_ENABLED', 'true'],
  ['N8N_OTEL_EXPORTER_OTLP_PROTOCOL', 'http/protobuf'],
  ['N8N_LICENSE_ACTIVATION_KEY', ''],
  ['N8N_WORKER_SERVICE_HOST', '10.0.0.7'],
  ['N8N_PORT_5678_TCP_PROTO', 'tcp'],
  ['MY_N8N_THING', 'true'],
])('%s=%s gets no warning', async (name, value) => {
  expect(await unreadVariableWarnings({[name]: value})).toEqual([])
})

test.each([
  ['N8N_OTEL_ENABLE', 'true', 'N8N_OTEL_ENABLED'],
  ['N8N_OTEL_TRACES_INJECT_OUTBOND', 'false', 'N8N_OTEL_TRACES_INJECT_OUTBOUND'],
  ['N8N_ENCRYTPION_KEY_FILE', '/run/secrets/key', 'N8N_ENCRYPTION_KEY_FILE'],
  ['N8N_EXECUTIONS_MODE', 'queue', 'EXECUTIONS_MODE'],
])('%s is taken for a slip', async (name, value, meant) => {
  expect(await unreadVariableWarnings({[name]: value})).toEqual([`${name} is not a setting. Did you mean ${meant}?`])
})

test("a collector's header that cannot be read is refused without being quoted", () => {
  const read = () =>
    readSettings({
      N8N_OTEL_ENABLED: 'true',
      N8N_OTEL_EXPORTER_OTLP_HEADERS: 'tenant=a, Authorization: Bearer private==',
    })
  expect(read).toThrow(
    /^N8N_OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs with commas between them, and pair 2 is not\.$/,
  )
})

test.each([
  ['N8N_OTEL_EXPORTER_OTLP_ENDPOINT', 'collector:4317'],
  ['N8N_OTEL_TRACES_SAMPLE_RATE', '50%'],
  ['N8N_OTEL_EXPORTER_OTLP_HEADERS_FILE', '/no/such/file'],
])('a wrong %s is refused only with tracing on', async (name, value) => {
  expect(readSettings({[name]: value}).tracing).toBeUndefined()
  expect(await unreadVariableWarnings({[name]: value})).toEqual([])
  expect(() => readSettings({N8N_OTEL_ENABLED: 'true', [name]: value})).toThrow(name)
})
