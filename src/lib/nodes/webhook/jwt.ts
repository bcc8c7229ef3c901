import {createPrivateKey, createPublicKey, createSecretKey, type KeyObject} from 'node:crypto'
import {errors, jwtVerify, SignJWT} from 'jose'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import {asPem} from '../../support/pem.js'

/** What RFC 7518 demands. */
const MIN_RSA_BITS = 2048

const algorithmOf = (credential: JsonObject): string => `${credential.algorithm ?? 'HS256'}`

function keyOf(credential: JsonObject, use: 'sign' | 'verify'): KeyObject {
  if (credential.keyType !== 'pemKey') return createSecretKey(Buffer.from(`${credential.secret ?? ''}`))
  const pem = asPem(`${use === 'sign' ? credential.privateKey : credential.publicKey}`)
  const key = use === 'sign' ? createPrivateKey(pem) : createPublicKey(pem)
  const bits = key.asymmetricKeyDetails?.modulusLength ?? MIN_RSA_BITS
  if (bits < MIN_RSA_BITS) throw new Error(`it has ${bits} bits, and an RSA key needs at least ${MIN_RSA_BITS}`)
  return key
}

function unusable(error: unknown): string {
  return `The key in the JWT credential cannot be used: ${messageOf(error)}`
}

/** The token's claims, or why it is refused: in n8n's words, unless the fault is the key's. */
export async function verifyToken(token: string, credential: JsonObject): Promise<JsonObject | string> {
  try {
    const key = keyOf(credential, 'verify')
    return (await jwtVerify(token, key, {algorithms: [algorithmOf(credential)]})).payload as JsonObject
  } catch (error) {
    if (error instanceof errors.JWTExpired) return 'jwt expired'
    if (error instanceof errors.JWTClaimValidationFailed) return 'jwt not active'
    if (error instanceof errors.JWSSignatureVerificationFailed) return 'invalid signature'
    if (error instanceof errors.JOSEAlgNotAllowed) return 'invalid algorithm'
    if (error instanceof errors.JOSEError) return 'jwt malformed'
    return unusable(error)
  }
}

export async function signToken(claims: JsonObject, credential: JsonObject, now: number): Promise<string> {
  const token = new SignJWT({...claims, iat: Number(claims.iat ?? Math.floor(now / 1000))})
  try {
    return await token.setProtectedHeader({alg: algorithmOf(credential), typ: 'JWT'}).sign(keyOf(credential, 'sign'))
  } catch (cause) {
    throw new NodeOperationError(unusable(cause), {cause})
  }
}
