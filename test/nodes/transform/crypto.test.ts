import {generateKeyPairSync, verify} from 'node:crypto'
import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, node, workflow} from '../../helpers/workflows.js'

const {publicKey, privateKey} = generateKeyPairSync('rsa', {
  modulusLength: 2048,
  publicKeyEncoding: {type: 'spki', format: 'pem'},
  privateKeyEncoding: {type: 'pkcs8', format: 'pem'},
})
const credential = {
  hmacSecret: 'Jefe',
  signPrivateKey: privateKey.replaceAll('\n', ' '),
  encryptionPassphrase: 'pass',
  encryptionPublicKey: publicKey,
  encryptionPrivateKey: privateKey,
}

async function run(parameters: JsonObject, version = 2, fields: JsonObject = credential) {
  const host = {credentials: {get: async () => fields, update: async () => fields}}
  const items = [{json: {}, binary: {data: {data: btoa('abc'), mimeType: 'text/plain'}}}]
  const definition = workflow([node('Crypto', `crypto@${version}`, parameters)], ['Start > Crypto'])
  const {json, error} = await execute(definition, {items, host})
  if (error) throw new Error(error.message)
  return json('Crypto')[0]?.data as string
}

test('hashes text and files, by default with MD5 and later SHA-256', async () => {
  expect(await run({value: 'abc'}, 1)).toBe('900150983cd24fb0d6963f7d28e17f72')
  expect(await run({binaryData: true, encoding: 'base64'})).toBe('ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=')
})

test('takes its secret from a parameter and later from a credential', async () => {
  const hmac = {action: 'hmac', type: 'MD5', value: 'what do ya want for nothing?'}
  expect(await run({...hmac, secret: 'Jefe'}, 1, {})).toBe('750c783e6ab0b503eaa86e310a5db738')
  expect(await run(hmac)).toBe('750c783e6ab0b503eaa86e310a5db738')
  await expect(run(hmac, 2, {})).rejects.toThrow("no 'hmacSecret'")
})

test('signs with a key that was pasted on one line', async () => {
  const signature = await run({action: 'sign', algorithm: 'RSA-SHA256', value: 'abc'})
  expect(verify('sha256', Buffer.from('abc'), publicKey, Buffer.from(signature, 'hex'))).toBe(true)
})

test.each<JsonObject>([{cipher: 'chacha20-poly1305'}, {mode: 'asymmetric'}])('%j goes both ways', async (how) => {
  const value = await run({...how, action: 'encrypt', value: 'blåbær'})
  expect(await run({...how, action: 'decrypt', value})).toBe('blåbær')
})

test('decrypts what n8n encrypted, with the right cipher only', async () => {
  const value = 'AQd8YHxtXFZtQ2gwjWTpa+y8uP+kr/lGSgUNKPHRWFetg4c15xa3+xWHjgG5CeuBQu4='
  expect(await run({action: 'decrypt', cipher: 'aes-128-gcm', value})).toBe('hello')
  await expect(run({action: 'decrypt', value})).rejects.toThrow('could not be decrypted')
})

test.each([
  ['uuid', /^[\da-f-]{36}$/],
  ['hex', /^[\da-f]{41}$/],
  ['base64', /^[\da-z]{41}$/i],
])('generates %s', async (encodingType, pattern) => {
  expect(await run({action: 'generate', encodingType, stringLength: 41})).toMatch(pattern)
})
