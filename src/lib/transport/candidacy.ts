/** What every kind of election shares: `onChange` hears only real changes, and no promotion after `close`. */
export abstract class Candidacy {
  isLeader = false
  private onChange?: (isLeader: boolean) => void

  campaign(onChange: (isLeader: boolean) => void): void {
    this.onChange = onChange
    this.stand()
  }

  async close(): Promise<void> {
    if (!this.onChange) return
    this.become(false)
    this.onChange = undefined
    await this.withdraw()
  }

  protected become(isLeader: boolean): void {
    if (!this.onChange || isLeader === this.isLeader) return
    this.isLeader = isLeader
    this.onChange(isLeader)
  }

  protected abstract stand(): void
  protected abstract withdraw(): Promise<void>
}
