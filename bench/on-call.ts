import {once} from 'node:events'
import {Tally} from '../src/lib/store/tally.js'
import {type Instance, nodes, Process} from '../test/helpers/instance.js'
import {type Sql, withDatabase} from './database.js'
import {type Check, inTurns, timeOf} from './growth.js'
import {load} from './load.js'
import {type Topology, withSubject} from './subject.js'
import {type Deployed, deploy, WORKLOADS} from './workloads.js'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const STORED = 1_000_000
const WORKFLOWS = 20
const FAILING_EVERY = 200
/** Four weeks in all. */
const STEP_MS = 2400

/** Each with what it must print, so that finding nothing cannot pass for being quick. */
const COMMANDS: [args: string, expected: RegExp][] = [
  ['list:executions --since 2h', /of 2,9\d\d executions/],
  ['list:executions --since 21d --until 7d', /of more than 10,000 executions/],
  ['list:executions --data order=order-3001-', /^1 execution/m],
  ['list:executions --data region=north --since 20d --until 10d', /of more than 10,000 executions/],
  ['list:executions --unresolved', /No stock[\s\S]*of 5,000 executions/],
  ['stats', /No stock/],
  ['stats --since 30d', /No stock/],
]

/** Finding and counting among a million stored executions. */
export function onCall(topology: Topology): Promise<Check[]> {
  return withSubject({topology}, async ({instance, start}) => {
    const echo = await deploy(instance, WORKLOADS.echo)
    await runSamples(instance)
    await instance.halt('SIGTERM')
    await withDatabase(instance, async (sql) => {
      await copySamples(sql)
      await addTallies(sql)
      if (topology === 'redis') for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await sql(chore)
    })
    await start()

    const checks: Check[] = []
    for (const [command, expected] of COMMANDS) {
      const args = command.split(' ')
      const {stdout, stderr} = await instance.command(args)
      if (!expected.test(stdout + stderr)) throw new Error(`${command} printed:\n${stdout}${stderr}`)
      const [own, version] = await inTurns(3, (side) => timeOf(instance, side ? ['--version'] : args))
      checks.push({what: `Seconds more than --version for ${command}`, value: (own - version) / 1000, atMost: 0.3})
    }
    return [...checks, ...(await searching(instance, echo))]
  })
}

/** Execution 1 succeeds and 2 fails. */
async function runSamples(instance: Instance): Promise<void> {
  const check = nodes.code('if ($json.body.fails) throw new Error("No stock"); return $input.all()')
  const orders = await instance.deploy([nodes.hook(), check, nodes.set('{shipped: $json.body.order}')])
  for (const fails of [false, true]) await orders.call({order: 'SAMPLE', fails})
}

/** Copies the samples over weeks and workflows, each with an order of its own. Every third has custom data. */
async function copySamples(sql: Sql): Promise<void> {
  const at = `${Date.now() - STORED * STEP_MS} + CAST(n AS BIGINT) * ${STEP_MS}`
  // A join would leave the order of the rows to the planner, and their ids must rise with time.
  const own = (column: string): string =>
    `(SELECT ${column} FROM samples WHERE id = CASE n % ${FAILING_EVERY} WHEN 0 THEN 2 ELSE 1 END)`
  await sql(`
    WITH RECURSIVE numbers (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${STORED + 2}),
      samples AS MATERIALIZED (SELECT * FROM baton_execution)
    INSERT INTO baton_execution
      (workflow_id, version_id, mode, status, epoch, priority, holders, created_at, started_at, stopped_at, state)
    SELECT 'shop-' || (n % ${WORKFLOWS}), ${own('version_id')}, 'webhook', ${own('status')}, 0, 100, ${own('holders')},
      ${at}, ${at}, ${at} + n % 90, replace(${own('state')}, 'SAMPLE', 'order-' || n || '-')
    FROM numbers`)
  await sql(`
    INSERT INTO baton_failure SELECT id, node, message FROM baton_failure CROSS JOIN baton_execution
    WHERE status = 'error' AND status <> 'success' AND id > 2`)
  await sql('DELETE FROM baton_execution WHERE id <= 2')
  for (const entry of [`'order', 'order-' || id || '-'`, `'region', 'north'`])
    await sql(`INSERT INTO baton_custom_data SELECT id, ${entry} FROM baton_execution WHERE id % 3 = 1`)
}

/** The rows that four weeks leave of workflows that run every minute, and whose times vary widely. */
async function addTallies(sql: Sql): Promise<void> {
  const levels = [
    [1, MINUTE, 2 * HOUR, 0],
    [2, HOUR, 3 * DAY, 2 * HOUR],
    [3, DAY, 28 * DAY, 3 * DAY],
  ] as const
  for (const [level, spanMs, oldestMs, newestMs] of levels) {
    const tally = new Tally()
    for (let run = 0; run < spanMs / STEP_MS / WORKFLOWS; run++)
      tally.add({workflowId: '', status: 'success', at: 0, durationMs: (run * 7919) % 20_000})
    const values: string[] = []
    for (let at = Date.now() - oldestMs; at < Date.now() - newestMs; at += spanMs) {
      for (let shop = 0; shop < WORKFLOWS; shop++)
        values.push(`('shop-${shop}', ${level}, ${at}, ${at + spanMs}, '${tally.encode()}')`)
    }
    await sql(`INSERT INTO baton_tally (workflow_id, level, starts_at, ends_at, tally) VALUES ${values}`)
  }
}

/** The text is in one recent execution, so the search goes on through all the others while webhooks are called. */
async function searching(instance: Instance, echo: Deployed): Promise<Check[]> {
  await load(instance, echo, {requests: 300})
  const calm = await load(instance, echo, {requests: 300})
  const [text, startedAt] = [`order-${STORED - 500}-`, performance.now()]
  const search = new Process([...instance.program, 'list:executions', '--search', text], instance.env, instance.home)
  try {
    await Promise.race([once(search.child.stdout as NodeJS.ReadableStream, 'data'), search.exited])
    const seconds = (performance.now() - startedAt) / 1000
    const busy = await load(instance, echo, {seconds: 2})
    if (!search.isAlive) throw new Error(`The search ended before the calls did:\n${search.log}`)
    return [
      {what: 'Seconds until --search prints a recent match', value: seconds, atMost: 1},
      {what: "Milliseconds that a search adds to a webhook's mean", value: busy.meanMs - calm.meanMs, atMost: 25},
    ]
  } finally {
    await search.stop()
  }
}
