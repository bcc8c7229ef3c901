import type {ChatPrompt} from '../../workflow/chat-prompt.js'

export type Answer = {readonly chatInput: string} | {readonly approved: boolean}

/** A message as a terminal shows it, with its buttons in brackets. */
export function wordsOf(message: ChatPrompt): string {
  if (message.awaits !== 'approval') return `${message.text}\n`
  return `${message.text}\n${message.buttons.map(({text}, index) => `[${index + 1}: ${text}]`).join(' ')}\n`
}

/** A button is pressed by its label or its number. Gives nothing for a line that the question does not take. */
export function answerIn(line: string, message: ChatPrompt): Answer | undefined {
  if (message.awaits !== 'approval') return {chatInput: line}
  const {buttons, blocksInput} = message
  const typed = line.trim().toLowerCase()
  const pressed =
    buttons.find(({text}) => text.trim().toLowerCase() === typed) ??
    buttons.find((_, index) => `${index + 1}` === typed)
  if (pressed) return {approved: pressed.approves}
  return blocksInput ? undefined : {chatInput: line}
}
