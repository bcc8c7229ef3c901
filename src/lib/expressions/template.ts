export interface Template {
  /** The parameter's text, with its leading `=`. */
  readonly text: string
}

export function isExpression(value: unknown): value is string {
  return typeof value === 'string' && value.startsWith('=')
}

/** Takes a parameter's text with its leading `=`. Never throws: a syntax error is raised on evaluation. */
export function compileTemplate(text: string): Template {
  return {text}
}
