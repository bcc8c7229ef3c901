import type {VariableRecord} from '../../http/api/variables.js'
import type {ApiClient} from '../api/client.js'
import {chooseNamed} from '../terminal/named.js'

/** By key. */
export async function allVariables(api: ApiClient): Promise<VariableRecord[]> {
  return (await api.list<VariableRecord>('/variables')).sort((a, b) => a.key.localeCompare(b.key))
}

export async function chooseVariable(api: ApiClient, given: string | undefined): Promise<VariableRecord> {
  return chooseNamed('variable', await allVariables(api), ({key}) => key, given)
}
