import {BatonError} from '../../support/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {parseJson, readJsonFile, readTextFile} from '../../support/json-file.js'
import {findWorkflowFiles, kindOfExport} from '../../workflow/files.js'

export interface CredentialInFile {
  readonly id?: string
  readonly name: string
  readonly type: string
  /** A string when it is encrypted. */
  readonly data: string | JsonObject
  readonly updatedAt?: Json
}

/** The properties that n8n's `--include` and `--exclude` choose among, and that baton stores. */
export interface PropertyChoice {
  readonly include?: string
  readonly exclude?: string
}

export async function readCredentials(input: string, choice: PropertyChoice): Promise<CredentialInFile[]> {
  const credentials: CredentialInFile[] = []
  for (const file of await findWorkflowFiles([input])) {
    const entries: unknown[] = [await readJsonFile(file)].flat()
    for (const [index, entry] of entries.entries()) {
      if (kindOfExport(entry) === 'workflow') continue
      credentials.push(
        credentialFrom(chosenOf(entry, choice), entries.length > 1 ? `${file}, credential ${index + 1}` : file),
      )
    }
  }
  if (credentials.length === 0) throw new BatonError('notFound', 'no-credential', `${input}: it holds no credential.`)
  return credentials
}

function chosenOf(entry: unknown, {include, exclude}: PropertyChoice): JsonObject {
  const names = (list: string): string[] => list.split(',').map((name) => name.trim())
  const isChosen = (name: string): boolean =>
    include ? names(include).includes(name) : !names(exclude ?? '').includes(name)
  return isJsonObject(entry) ? Object.fromEntries(Object.entries(entry).filter(([name]) => isChosen(name))) : {}
}

function credentialFrom({id, name, type, data, updatedAt}: JsonObject, place: string): CredentialInFile {
  const lacks = (field: string): BatonError =>
    new BatonError('invalid', 'invalid_credential', `${place}: a credential needs ${field}`)
  if (typeof name !== 'string' || !name) throw lacks('a "name"')
  if (typeof type !== 'string' || !type) throw lacks('a "type"')
  if (typeof data !== 'string' && !isJsonObject(data)) throw lacks('"data": an object, or encrypted text')
  return {id: id ? String(id) : undefined, name, type, data, updatedAt}
}

/** A file that holds the key alone, or n8n's `config` file. */
export async function readKeyFile(file: string): Promise<string> {
  const text = (await readTextFile(file)).trim()
  const key = text.startsWith('{') ? ((await parseJson(text, file)) as JsonObject).encryptionKey : text
  if (typeof key === 'string' && key) return key
  throw new BatonError('usage', 'no-key', `${file}: it holds no encryption key.`)
}
