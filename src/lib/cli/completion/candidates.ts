import type {Command} from '@oclif/core'
import type {HistoryRecord} from '../../http/api/deploys.js'
import {STATUSES} from '../../store/execution-row.js'
import {escapeControls} from '../../support/log.js'
import type {ApiClient} from '../api/client.js'
import type {Line} from './line.js'

const MAX_EXECUTIONS = 50

type Source = (api: ApiClient, words: readonly string[]) => Promise<string[]>
type Connect = (url?: string) => Promise<ApiClient>

const workflowIds: Source = async (api) => (await api.workflows()).map(({id}) => id)
const workflows: Source = async (api) => (await api.workflows()).flatMap(({id, name}) => [name, id])
const executions: Source = async (api) => (await api.executions({statuses: STATUSES}, MAX_EXECUTIONS)).map(({id}) => id)
const tables: Source = async (api) => (await api.get<{name: string}[]>('/data-table-summaries')).map(({name}) => name)
const credentials: Source = async (api) => (await api.list<{name: string}>('/credentials')).map(({name}) => name)
const credentialTypes: Source = (api) => api.get('/credential-types')
const variables: Source = async (api) => (await api.list<{key: string}>('/variables')).map(({key}) => key)
const keys: Source = async (api) => (await api.get<{name: string}[]>('/keys')).map(({name}) => name)
const versions: Source = async (api, words) => {
  const workflow = (await api.workflows()).find(({id, name}) => words.includes(id, 1) || words.includes(name, 1))
  const entries = workflow
    ? await api.get<HistoryRecord[]>(`/workflows/${encodeURIComponent(workflow.id)}/publications`)
    : []
  return entries.map(({versionId}) => versionId.slice(0, 8))
}
const pids: Source = async (api) => (await api.status()).processes?.map(({pid}) => `${pid}`) ?? []

/** What the instance is asked for, by an argument's name or by what a flag's help calls its value. */
const BY_ARGUMENT: Readonly<Record<string, Source>> = {
  workflow: workflows,
  id: executions,
  pid: pids,
  table: tables,
  credential: credentials,
  variable: variables,
  key: keys,
}
const BY_HELP_VALUE: Readonly<Record<string, Source>> = {
  WORKFLOW: workflows,
  ID: workflowIds,
  EXECUTION: executions,
  VERSION: versions,
  CREDENTIAL_TYPE: credentialTypes,
}

/** The words that could stand where the cursor is. */
export async function candidatesFor(
  line: Line,
  commands: readonly Command.Loadable[],
  connect: Connect,
): Promise<string[]> {
  const all = await everyCandidate(
    line,
    commands.filter(({hidden}) => !hidden),
    connect,
  )
  return [...new Set(all)].filter((word) => word.startsWith(line.current) && escapeControls(word) === word)
}

async function everyCandidate(
  {words, current}: Line,
  commands: readonly Command.Loadable[],
  connect: Connect,
): Promise<string[]> {
  const [first, second] = words
  if (first === undefined || (first === 'help' && second === undefined)) {
    return commands.map(({id}) => (current.includes(':') ? id : (id.split(':')[0] as string)))
  }
  const command = commands.find(({id}) => id === first || id === `${first}:${second}`)
  if (!command)
    return commands.flatMap(({id}) => (!second && id.startsWith(`${first}:`) ? id.slice(first.length + 1) : []))

  const ask = async (source?: Source): Promise<string[]> =>
    source ? source(await connect(words.includes('--url') ? words[words.indexOf('--url') + 1] : undefined), words) : []
  const flags = Object.values(command.flags).filter(({hidden}) => !hidden)
  const [, joined] = /^(--[\w-]+)=/.exec(current) ?? []
  const flag = flags.find(({name, char}) => [`--${name}`, `-${char}`].includes(joined ?? (words.at(-1) as string)))
  if (flag?.type === 'option') {
    const values = flag.options ?? (await ask(BY_HELP_VALUE[`${flag.helpValue}`]))
    return values.map((value) => (joined ? `${joined}=${value}` : value))
  }
  if (current.startsWith('-')) return [...flags.map(({name}) => `--${name}`), '--help']
  const [argument] = Object.values(command.args)
  return [...(argument?.options ?? (await ask(BY_ARGUMENT[argument?.name ?? ''])))]
}
