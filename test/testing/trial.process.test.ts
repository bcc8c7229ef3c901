import {existsSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {runWorkflow} from '../../src/index.js'
import {readSettings} from '../../src/lib/config/settings.js'
import {openWorkbench} from '../../src/lib/roles/workbench.js'
import {runSuite} from '../../src/lib/testing/suite.js'
import {ANY_PACKAGE} from '../../src/lib/testing/trial/hosted-nodes.js'
import {chain, nodes, startMock} from '../helpers/instance.js'
import {folderWith} from './folder.js'

const {node, set, code, called, hook} = nodes
const NOW = '2030-03-01T12:00:00.000Z'
const bench = openWorkbench(readSettings({GENERIC_TIMEZONE: 'UTC', NODE_FUNCTION_ALLOW_BUILTIN: 'fs'}), ANY_PACKAGE)
let mock: Awaited<ReturnType<typeof startMock>>
beforeAll(async () => {
  mock = await startMock()
})
afterAll(() => Promise.all([bench.close(), mock.close()]))

const fetching = (more = {}) => ({
  ...node('Fetch', 'httpRequest', 4.2, {url: `=${mock.url}/x?n={{ $json.n }}`}),
  ...more,
})
const link = (...outputs: string[]) => ({main: outputs.map((name) => [{node: name, type: 'main', index: 0}])})

/** The messages with which one case fails. */
async function faultsOf(workflow: object, given: object, files = {}, timeout = 30) {
  const {cwd} = folderWith({
    'a.json': Array.isArray(workflow) ? chain(workflow) : workflow,
    ...files,
    'a.test.json': {workflow: 'a.json', cases: [given]},
  })
  const [{error, cases}] = (await runSuite([cwd], bench, {timeout})).files
  return error
    ? [error]
    : cases[0].failures.map(({message, actual}) => (actual ? `${message} ${JSON.stringify(actual)}` : message))
}
const passes = async (...args: Parameters<typeof faultsOf>) => expect(await faultsOf(...args)).toEqual([])
const fails = async (workflow: object, given: object, pattern: RegExp, files = {}) =>
  expect(await faultsOf(workflow, given, files)).toEqual([expect.stringMatching(pattern)])

describe('nothing calls out', () => {
  test('whichever way a node takes, and although it continues on failure or catches the error', async () => {
    const {cwd} = folderWith({})
    const file = join(cwd, 'written')
    const ways = [
      fetching(),
      fetching({retryOnFail: true}),
      code(`try { await this.helpers.httpRequest({url: '${mock.url}/x'}) } catch {}; return [{}]`),
      code(`this.helpers.httpRequest({url: '${mock.url}/x'}).catch(() => {}); return [{}]`),
      code(`require('fs').writeFileSync(${JSON.stringify(file)}, ''); return [{}]`),
      node('Shell', 'executeCommand', 1, {command: `touch ${file}`}),
      node('Slack', 'slack', 2.2, {text: 'hello'}),
      node('Table', 'dataTable', 1.1, {operation: 'get', dataTableId: {mode: 'name', value: 'Stock'}}),
      {
        ...node('Query', 'postgres', 2.5, {operation: 'executeQuery', query: 'SELECT 1'}),
        credentials: {postgres: {name: 'Shop'}},
      },
      nodes.sub('elsewhere'),
    ]
    for (const way of ways) {
      await fails(
        [called(), {...way, onError: 'continueRegularOutput'}, set('{}')],
        {},
        new RegExp(`^Node "${way.name}" .* mock`),
      )
    }
    expect([mock.hits('x'), existsSync(file)]).toEqual([[], false])
  })

  test('and pinned data stands in only on request', async () => {
    const workflow = {...chain([called(), fetching()]), pinData: {Fetch: [{json: {n: 7}}]}}
    await fails(workflow, {}, /"pinned": true/)
    await passes(workflow, {pinned: true, expect: {output: {n: 7}}})
  })
})

describe('a mock', () => {
  test("has its node's parameters evaluated for each item, and keeps their lineage", () =>
    passes([called(), fetching(), set("{n: $('Called').item.json.n, m: $json.m}")], {
      input: [{n: 1}, {n: 2}],
      mocks: {Fetch: [{m: 3}, {m: 4}]},
      expect: {
        output: [
          {n: 1, m: 3},
          {n: 2, m: 4},
        ],
        nodes: {Fetch: {parameters: [{url: `${mock.url}/x?n=1`, method: 'GET'}, {url: `${mock.url}/x?n=2`}]}},
      },
    }))

  test('does not hide a broken expression', () =>
    fails(
      [called(), node('Slack', 'slack', 2.2, {text: "={{ $('Gone').item.json }}"})],
      {mocks: {Slack: []}},
      /"Slack" failed/,
    ))

  test('passes over a broken expression that its node would never read, and so does a node that is watched', async () => {
    const broken = "={{ $('Gone').item.json }}"
    const posting = (more: object) =>
      node('Post', 'httpRequest', 4.2, {url: mock.url, specifyBody: 'json', jsonBody: broken, ...more})
    const given = {mocks: {Post: [{n: 1}]}, expect: {nodes: {Post: {parameters: {url: mock.url}}}}}
    await passes([called(), posting({})], given)
    await fails([called(), posting({sendBody: true})], given, /"Post" failed/)
    await fails([called(), posting({options: {batching: {batch: {batchSize: broken}}}})], given, /"Post" failed/)
    const stale = node('Set', 'set', 3.4, {mode: 'manual', jsonOutput: broken})
    await passes([called(), stale], {expect: {nodes: {Set: {parameters: {mode: 'manual'}}}}})
  })

  test('fails as its node would, into the error output', async () => {
    const workflow = chain([
      called(),
      fetching({onError: 'continueErrorOutput'}),
      set('{}'),
      set('{n: $json.n, status: $json.error.status}', 'Rescue'),
    ])
    workflow.connections = {Called: link('Fetch'), Fetch: link('Set', 'Rescue')}
    const rescued = {output: {n: 1, status: 503}, nodes: {Set: {runs: 0}}}
    await passes(workflow, {input: {n: 1}, mocks: {Fetch: {error: {message: 'down', httpCode: 503}}}, expect: rescued})
    await passes(workflow, {mocks: {Fetch: {outputs: [[], [{n: 1, error: {status: 503}}]]}}, expect: rescued})
  })

  test('differs from run to run, and a loop that it never ends is stopped', async () => {
    const done = node('Done', 'if', 1, {conditions: {boolean: [{value1: '={{ $json.done }}', value2: true}]}})
    const workflow = chain([called(), fetching(), done, set('{at: $now.toUTC().toISO()}'), nodes.sleep(3600)])
    workflow.connections = {
      Called: link('Fetch'),
      Fetch: link('Done'),
      Done: link('Set', 'Sleep'),
      Sleep: link('Fetch'),
    }
    const runs = [[{done: false}], [{done: false}], [{done: true}]]
    await passes(workflow, {now: NOW, mocks: {Fetch: {runs}}, expect: {output: {at: '2030-03-01T14:00:00.000Z'}}})
    await fails(workflow, {mocks: {Fetch: {runs: runs.slice(0, 2)}}}, /"Fetch" has used up/)
    expect(await faultsOf(workflow, {mocks: {Fetch: runs[0]}}, {}, 0.1)).toEqual([
      expect.stringMatching(/had not ended/),
    ])
  })

  test('reaches into a sub-workflow, which is found in the folder', async () => {
    const files = {'lib/b.json': {...chain([called(), fetching()]), id: 'b', name: 'Child'}}
    const workflow = [hook(), nodes.sub('b')]
    await fails(workflow, {}, /"Child\/Fetch" would call out/, files)
    await passes(
      workflow,
      {mocks: {'Child/Fetch': [{n: 1}]}, expect: {output: {n: 1}, nodes: {'b/Fetch': {runs: 1}}}},
      files,
    )
  })
})

describe('the clock', () => {
  const times =
    '{now: $now.toUTC().toISO(), today: $today.toISODate(), luxon: DateTime.utc().toISO(), date: new Date().toISOString(), ms: Date.now(), isDate: new Date(5) instanceof Date, given: +new Date(5)}'
  const output = {now: NOW, today: '2030-03-01', luxon: NOW, date: NOW, ms: Date.parse(NOW), isDate: true, given: 5}

  test.each([
    ['expressions', set(`(${times})`)],
    ['Code', code(`return [{json: ${times}}]`)],
    ['Code in a realm of its own', code(`await new Promise((done) => setTimeout(done, 1)); return [{json: ${times}}]`)],
  ])('holds in %s', (_, reading) => passes([called(), reading], {now: NOW, expect: {output}}))

  test('holds in Date & Time, in the given zone', () =>
    passes([called(), node('Date', 'dateTime', 2, {})], {
      now: NOW,
      timezone: 'Asia/Tokyo',
      expect: {output: {currentDate: '2030-03-01T21:00:00.000+09:00'}},
    }))

  test.each(['2030-03-01 12:00Z', '2030-03-01T13:00:00+0100'])('may be given as %s', (now) =>
    passes([called(), set('{ms: Date.now()}')], {now, expect: {output: {ms: Date.parse(NOW)}}}),
  )

  test('lets code that spins on it end', () =>
    passes([called(), code('const end = Date.now() + 5000; while (Date.now() < end); return [{json: {ok: true}}]')], {
      expect: {output: {ok: true}},
    }))
})

describe('a wait', () => {
  test('for a form takes an answer, which is checked as the form would', async () => {
    const formFields = {values: [{fieldLabel: 'Age', fieldType: 'number', requiredField: true}]}
    const workflow = [called(), node('Ask', 'wait', 1.1, {resume: 'form', formTitle: 'You', formFields})]
    await passes(workflow, {
      now: NOW,
      answers: {Ask: {Age: 3}},
      expect: {output: {Age: 3, submittedAt: NOW, formMode: 'production'}},
    })
    await fails(workflow, {answers: {Ask: {}}}, /The answer for node "Ask"/)
    await fails(workflow, {answers: {Ask: null}}, /no time limit/)
    await fails(workflow, {}, /"Ask" is still waiting/)
  })

  test('on a Form page takes one too', () => {
    const page = {formFields: {values: [{fieldLabel: 'Name'}]}}
    const workflow = [
      node('Start', 'formTrigger', 2.2, {formTitle: 'A', ...page}),
      node('Page', 'form', 1, page),
      set('{name: $json.Name}'),
    ]
    return passes(workflow, {answers: {Page: {Name: 'x'}}, expect: {output: {name: 'x'}}})
  })

  test('for approval sends nothing', () =>
    passes([called(), node('Ask', 'slack', 2.3, {operation: 'sendAndWait', message: '=Refund {{ $json.n }}?'})], {
      now: NOW,
      input: {n: 5},
      answers: {Ask: {approved: true}},
      expect: {output: {data: {approved: true, respondedAt: NOW}}, nodes: {Ask: {parameters: {message: 'Refund 5?'}}}},
    }))
})

describe('a case gives', () => {
  test('a Webhook its body, or a whole request', async () => {
    const workflow = [hook(), set('{body: $json.body, key: $json.headers["x-key"] ?? null}')]
    await passes(workflow, {input: {query: 1}, expect: {output: {body: {query: 1}, key: null}}})
    await passes(workflow, {request: {headers: {'X-Key': 'k'}, body: [1]}, expect: {output: {body: [1], key: 'k'}}})
  })

  test('the trigger, where there are several', async () => {
    const workflow = chain([hook(), set('{}')])
    workflow.nodes.push({...node('Mail', 'gmailTrigger', 1), position: [0, 0]})
    await fails(workflow, {}, /Name one as "trigger": "Hook", "Mail"/)
    await passes(workflow, {trigger: 'Mail', input: {n: 1}, expect: {output: {n: 1}}})
  })

  test('static data, variables and an environment', () =>
    passes([called(), code("$getWorkflowStaticData('global').n += Number($vars.STEP + $env.MORE); return []")], {
      staticData: {global: {n: 1}},
      variables: {STEP: 1},
      env: {MORE: '0'},
      expect: {staticData: {global: {n: 11}}},
    }))

  test('tables, which its nodes really change', () => {
    const dataTableId = {mode: 'list', value: 'abc', cachedResultName: 'Stock'}
    const columns = {mappingMode: 'defineBelow', value: {sku: '={{ $json.sku }}'}}
    return passes([called(), node('Add', 'dataTable', 1.1, {operation: 'insert', dataTableId, columns})], {
      input: {sku: 'B'},
      tables: {Stock: [{sku: 'A', count: 1}]},
      expect: {
        tables: {
          Stock: [
            {sku: 'A', count: 1},
            {sku: 'B', count: null},
          ],
        },
      },
    })
  })

  test('files', async () => {
    const input = {json: {}, binary: {data: {file: 'in.csv'}}}
    const workflow = [
      called(),
      node('Read', 'extractFromFile', 1, {operation: 'csv'}),
      node('Write', 'convertToFile', 1.1, {operation: 'toText', sourceProperty: 'b'}),
    ]
    const expecting = (text: string) => ({input, expect: {output: {json: {}, binary: {data: {text}}}}})
    await passes(workflow, expecting('two'), {'in.csv': 'a,b\none,two\n'})
    await fails(workflow, expecting('one'), /"text":"two"/, {'in.csv': 'a,b\none,two\n'})
  })
})

test.each([
  [{mock: {}}, /has no key "mock". Did you mean "mocks"/],
  [{mocks: {Fetsh: []}}, /no node "Fetsh". Did you mean "Fetch"/],
  [{mocks: {Fetch: {n: 1}}}, /"mocks.Fetch" must be a list of items/],
  [{mocks: {Fetch: {runs: [{error: {mesage: 'x'}}]}}}, /"mocks.Fetch.runs.0.error" has no key "mesage"/],
  [{mocks: {Fetch: {outputs: [[], [{}]]}}}, /has only one output/],
  [{answers: {Fetch: {}}}, /waits for no answer/],
  [{variables: {RAET: '1'}}, /variable "RAET". Did you mean "RATE"/],
  [{now: '2030-02-30T00:00:00Z'}, /"now" must be a time/],
  [{now: '2030-03-01T00:00:00'}, /"now" must be a time/],
  [{expect: {ouput: []}}, /Did you mean "output"/],
  [{expect: {nodes: {Sett: {runs: 0}}}}, /no node "Sett"/],
  [{mocks: {Fetch: [{}]}, expect: {nodes: {Fetch: {parameters: {ulr: ''}}}}}, /no parameter "ulr". Did you mean "url"/],
])('what means nothing fails its case: %j', (given, pattern) =>
  fails([called(), fetching(), set('{r: $vars.RATE}')], given, pattern),
)

test('a program gets the result from runWorkflow, and a missing mock as an exception', async () => {
  const workflow = chain([called(), fetching(), set('{n: $json.n + 1}')])
  const result = await runWorkflow(workflow, {input: {n: 1}, mocks: {Fetch: [{n: 2}]}})
  expect(result).toMatchObject({
    status: 'success',
    output: [{n: 3}],
    nodes: {Fetch: {runs: 1, parameters: [{url: `${mock.url}/x?n=1`}]}},
  })
  await expect(runWorkflow(workflow)).rejects.toMatchObject({code: 'unmocked'})
})
