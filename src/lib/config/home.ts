import {randomBytes} from 'node:crypto'
import {existsSync, linkSync, readFileSync, renameSync, rmSync, writeFileSync} from 'node:fs'
import {isIPv6} from 'node:net'
import {join} from 'node:path'
import {makeDurableFolderNow, syncFolderNow} from '../support/durable-files.js'
import {codeOf, messageOf} from '../support/errors.js'
import {keepPrivate} from '../support/private-files.js'
import {wrongSetting} from './environment.js'
import type {Settings} from './settings.js'

// What baton keeps in its data folder, besides the database and files.

export const KEY_FILES = {apiKey: 'api-key', encryptionKey: 'encryption-key'} as const
export type KeyName = keyof typeof KEY_FILES

const STAGED_KEY_FILE = 'encryption-key.next'
const INSTANCE_FILE = 'instance.json'

export function filesFolder({home}: Settings): string {
  return join(home, 'files')
}

/** The key from the environment, else the one that was generated earlier. */
export function findKey(settings: Settings, name: KeyName): string | undefined {
  const path = join(settings.home, KEY_FILES[name])
  try {
    return settings[name] ?? (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined)
  } catch (error) {
    throw wrongSetting(`${path} cannot be read: ${messageOf(error)}`, error)
  }
}

export function existingEncryptionKey(settings: Settings): string {
  const key = findKey(settings, 'encryptionKey')
  if (key) return key
  throw wrongSetting(`${settings.home} holds no encryption key. Set N8N_ENCRYPTION_KEY to the instance's.`)
}

/** Generates the key if there is none. An empty encryption key is the vault's to refuse, as only it knows the database. */
export function ensureKey(settings: Settings, name: KeyName): string {
  const path = join(settings.home, KEY_FILES[name])
  const key = findKey(settings, name) ?? generateKey(settings, name)
  if (key === undefined || (key === '' && name === 'apiKey')) {
    throw wrongSetting(`${path} is empty. Put a key in it, or delete it to have one generated.`)
  }
  keepPrivate(path)
  return key
}

/** Of several processes that boot together, the first one's is kept, so the key is read back from its file. */
function generateKey(settings: Settings, name: KeyName): string | undefined {
  const path = join(settings.home, KEY_FILES[name])
  const draft = writeDraft(settings, path, `${randomBytes(32).toString('base64url')}\n`)
  try {
    linkSync(draft, path)
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  } finally {
    rmSync(draft)
  }
  syncFolderNow(settings.home)
  return findKey(settings, name)
}

/** Keeps the key to which a rotation is about to move the database. */
export function stageEncryptionKey(settings: Settings, key: string): void {
  writeKey(settings, STAGED_KEY_FILE, key)
}

export function stagedEncryptionKey({home}: Settings): string | undefined {
  try {
    return readFileSync(join(home, STAGED_KEY_FILE), 'utf8').trim()
  } catch {
    return undefined
  }
}

export function replaceEncryptionKey(settings: Settings, key: string): void {
  writeKey(settings, KEY_FILES.encryptionKey, key)
  rmSync(join(settings.home, STAGED_KEY_FILE), {force: true})
}

function writeKey(settings: Settings, name: string, key: string): void {
  const path = join(settings.home, name)
  renameSync(writeDraft(settings, path, `${key}\n`), path)
  syncFolderNow(settings.home)
}

export interface InstanceRecord {
  readonly url: string
  readonly pid: number
}

/** Where a process on this host reaches the server. */
export function localUrl({http: {address, port}}: Settings): string {
  const host = address === '::' || address === '0.0.0.0' ? '127.0.0.1' : address
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`
}

/** Lets operator commands find this server until it exits. */
export function recordInstance(settings: Settings): void {
  const path = join(settings.home, INSTANCE_FILE)
  const record: InstanceRecord = {url: localUrl(settings), pid: process.pid}
  renameSync(writeDraft(settings, path, JSON.stringify(record)), path)
  process.once('exit', () => {
    if (recordedInstance(settings)?.pid === process.pid) rmSync(path, {force: true})
  })
}

/** The server that last recorded itself. One that was killed leaves its record behind. */
export function recordedInstance({home}: Settings): InstanceRecord | undefined {
  try {
    return JSON.parse(readFileSync(join(home, INSTANCE_FILE), 'utf8'))
  } catch {
    return undefined
  }
}

/** A file is written beside its place and then moved there, so that no reader sees half of it. */
function writeDraft({home}: Settings, path: string, content: string): string {
  const draft = `${path}.${process.pid}.tmp`
  try {
    makeDurableFolderNow(home)
    writeFileSync(draft, content, {mode: 0o600, flush: true})
    return draft
  } catch (error) {
    throw wrongSetting(`BATON_HOME must be a folder that baton can write to: ${messageOf(error)}`, error)
  }
}
