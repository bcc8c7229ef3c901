import type {HttpSettings} from '../../config/http.js'
import type {Vault} from '../credentials/vault.js'

/** The addresses at which a waiting execution is resumed. One signature serves all of an execution's waits. */
export class ResumeUrls {
  constructor(
    private readonly settings: HttpSettings,
    private readonly vault: Vault,
  ) {}

  for(executionId: string, base: 'webhook' | 'form', suffix = ''): string {
    const {publicUrl, paths} = this.settings
    const path = base === 'form' ? paths.formWaiting : paths.webhookWaiting
    const rest = suffix && `/${suffix.split('/').map(encodeURIComponent).join('/')}`
    return `${publicUrl}/${path}/${executionId}${rest}?signature=${this.vault.sign(`resume ${executionId}`)}`
  }

  isSigned(executionId: string, signature: string): boolean {
    return this.vault.verify(`resume ${executionId}`, signature)
  }
}
