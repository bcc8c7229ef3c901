import {Args} from '@oclif/core'
import type {KeyRecord} from '../../http/api/keys.js'
import type {ApiClient} from '../api/client.js'
import {chooseNamed} from '../terminal/named.js'

/** Completion knows it by the name `key`. */
export const keyArg = Args.string({description: 'The name of an API key', ignoreStdin: true})

export function allKeys(api: ApiClient): Promise<KeyRecord[]> {
  return api.get('/keys')
}

export async function chooseKey(api: ApiClient, given: string | undefined): Promise<KeyRecord> {
  return chooseNamed('key', await allKeys(api), ({name}) => name, given)
}
