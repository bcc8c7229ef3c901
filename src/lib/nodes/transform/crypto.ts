import {createHash, createHmac, createSign, type Hash, type Hmac, randomBytes, randomUUID} from 'node:crypto'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {copyFields} from '../../support/json.js'
import {asPem} from '../../support/pem.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {fileOf} from '../shared/item-file.js'
import {flag, missing, text} from '../shared/parameters.js'
import {CIPHERS, decryptWithKey, decryptWithPassphrase, encryptWithKey, encryptWithPassphrase} from './encryption.js'

const MAX_RANDOM_LENGTH = 1_000_000

const common = z.object({
  action: z.enum(['decrypt', 'encrypt', 'generate', 'hash', 'hmac', 'sign']).default('hash'),
  binaryData: flag(false),
  binaryPropertyName: text('data'),
  value: z.string(),
  dataPropertyName: text('data'),
  encoding: z.enum(['base64', 'hex']).default('hex'),
  secret: text(),
  algorithm: text(),
  privateKey: text(),
  encodingType: z.enum(['ascii', 'base64', 'hex', 'uuid']).default('uuid'),
  stringLength: z.coerce.number().min(0).max(MAX_RANDOM_LENGTH).default(32),
  mode: z.enum(['symmetric', 'asymmetric']).default('symmetric'),
  cipher: z.enum(CIPHERS).default('aes-256-gcm'),
})
const hashes = z.enum(['MD5', 'SHA1', 'SHA256', 'SHA3-256', 'SHA3-384', 'SHA3-512', 'SHA384', 'SHA512'])

type Parameters = z.output<typeof common> & {type: z.output<typeof hashes>}
type Context = NodeContext<Parameters>
/** Gives a field of the node's credential. */
type Secrets = (field: string) => Promise<string>

export const crypto = defineNode({
  type: 'n8n-nodes-base.crypto',
  versions: [1, 2],
  parameters: (version) => common.extend({type: hashes.default(version === 1 ? 'MD5' : 'SHA256')}),
  issues: (node) => missing(node, ...requiredParameters(node)),
  async run(context) {
    const items = await mapItemsAsync(context, async (item, index) => {
      const given = context.parameters.forItem(index)
      const secrets = secretsOf(context, index)
      const json = copyFields(item.json, {[given.dataPropertyName]: await compute(context, item, given, secrets)})
      return readsFile(given) ? {json} : {...item, json}
    })
    return {outputs: [items]}
  },
})

function readsFile({action = 'hash', binaryData}: {action?: unknown; binaryData?: unknown}): boolean {
  return (action === 'hash' || action === 'hmac') && Boolean(binaryData)
}

function requiredParameters({parameters, typeVersion}: WorkflowNode): string[] {
  const {action = 'hash'} = parameters
  const required = action === 'generate' || String(action).startsWith('=') || readsFile(parameters) ? [] : ['value']
  if (action === 'sign') required.push('algorithm')
  if (action === 'sign' && typeVersion === 1) required.push('privateKey')
  if (action === 'hmac' && typeVersion === 1) required.push('secret')
  return required
}

function secretsOf({host, node}: Context, itemIndex: number): Secrets {
  return async (field) => {
    const secret = (await host.credentials.get(node, 'crypto', {itemIndex}))[field]
    if (typeof secret === 'string' && secret !== '') return secret
    throw new NodeOperationError(`The Crypto credential has no '${field}'`)
  }
}

async function compute(context: Context, item: Item, given: Parameters, secrets: Secrets): Promise<string> {
  const hasOwnSecrets = context.node.typeVersion === 1
  const digest = async (hash: Hash | Hmac): Promise<string> => {
    if (!given.binaryData) hash.update(given.value)
    else for await (const chunk of context.host.files.stream(fileOf(item, given.binaryPropertyName))) hash.update(chunk)
    return hash.digest(given.encoding)
  }
  switch (given.action) {
    case 'generate':
      return generate(given)
    case 'hash':
      return digest(createHash(given.type))
    case 'hmac':
      return digest(createHmac(given.type, hasOwnSecrets ? given.secret : await secrets('hmacSecret')))
    case 'sign': {
      const key = asPem(hasOwnSecrets ? given.privateKey : await secrets('signPrivateKey'))
      const signer = blaming('algorithm', () => createSign(given.algorithm)).update(given.value)
      return blaming('privateKey', () => signer.sign(key, given.encoding))
    }
    default:
      return blaming('value', () => cipher(given, secrets))
  }
}

async function cipher({action, mode, value, cipher}: Parameters, secrets: Secrets): Promise<string> {
  if (mode === 'symmetric') {
    const apply = action === 'encrypt' ? encryptWithPassphrase : decryptWithPassphrase
    return apply(value, cipher, await secrets('encryptionPassphrase'))
  }
  if (action === 'encrypt') return encryptWithKey(value, await secrets('encryptionPublicKey'))
  return decryptWithKey(value, await secrets('encryptionPrivateKey'))
}

function generate({encodingType, stringLength}: Parameters): string {
  if (encodingType === 'uuid') return randomUUID()
  let random = ''
  while (random.length < stringLength) {
    const more = randomBytes(Math.ceil(stringLength)).toString(encodingType)
    random += encodingType === 'base64' ? more.replace(/\W/g, '') : more
  }
  return random.slice(0, stringLength)
}
