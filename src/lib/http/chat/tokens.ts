import type {Vault} from '../../runtime/credentials/vault.js'

// A token opens one execution's socket. It opens no resume URL, which may be meant for someone else than the visitor.

const nameOf = (executionId: string): string => `chat ${executionId}`

export function tokenFor(executionId: string, vault: Vault): string {
  return vault.sign(executionId, nameOf(executionId))
}

/** The execution for which a socket's address has the token. */
export function executionIn(url: string, vault: Vault): string | undefined {
  const query = new URLSearchParams(url.slice(url.indexOf('?') + 1))
  const executionId = query.get('executionId') ?? ''
  return vault.verify(executionId, nameOf(executionId), query.get('token') ?? '') ? executionId : undefined
}
