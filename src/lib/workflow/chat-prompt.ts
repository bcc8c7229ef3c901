export interface ChatButton {
  readonly text: string
  readonly style: 'primary' | 'secondary'
  readonly approves: boolean
  readonly link: string
}

/** What a node has to say in its chat, and what it then waits for. It is kept with the run that waits. */
export type ChatPrompt = {readonly text: string} & (
  | {readonly awaits: 'delivery' | 'text'}
  | {readonly awaits: 'approval'; readonly buttons: readonly ChatButton[]; readonly blocksInput: boolean}
)
