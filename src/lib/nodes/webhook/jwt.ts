import {createPrivateKey, createPublicKey, createSecretKey, type KeyObject} from 'node:crypto'
import {errors, jwtVerify, SignJWT} from 'jose'
import type {JsonObject} from '../../support/json.js'

const algorithmOf = (credential: JsonObject): string => `${credential.algorithm ?? 'HS256'}`

function keyOf(credential: JsonObject, use: 'sign' | 'verify'): KeyObject {
  if (credential.keyType !== 'pemKey') return createSecretKey(Buffer.from(`${credential.secret ?? ''}`))
  const pem = asPem(`${use === 'sign' ? credential.privateKey : credential.publicKey}`)
  return use === 'sign' ? createPrivateKey(pem) : createPublicKey(pem)
}

/** A key that was pasted into a one-line field has spaces or `\n` where its line breaks were. */
function asPem(text: string): string {
  return text.replace(/(-----BEGIN [^-]+-----)([^-]*)/, (_, head, body) => `${head}\n${body.replace(/\\n|\s/g, '')}\n`)
}

/** The token's claims, or the words in which n8n refuses such a token. */
export async function verifyToken(token: string, credential: JsonObject): Promise<JsonObject | string> {
  const key = keyOf(credential, 'verify')
  try {
    return (await jwtVerify(token, key, {algorithms: [algorithmOf(credential)]})).payload as JsonObject
  } catch (error) {
    if (error instanceof errors.JWTExpired) return 'jwt expired'
    if (error instanceof errors.JWTClaimValidationFailed) return 'jwt not active'
    if (error instanceof errors.JWSSignatureVerificationFailed) return 'invalid signature'
    if (error instanceof errors.JOSEAlgNotAllowed) return 'invalid algorithm'
    if (error instanceof errors.JOSEError) return 'jwt malformed'
    throw error
  }
}

export function signToken(claims: JsonObject, credential: JsonObject): Promise<string> {
  return new SignJWT({...claims, iat: Number(claims.iat ?? Math.floor(Date.now() / 1000))})
    .setProtectedHeader({alg: algorithmOf(credential), typ: 'JWT'})
    .sign(keyOf(credential, 'sign'))
}
