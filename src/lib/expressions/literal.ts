/** An expression whose value is this very text. Braces are escaped, as two would end it. */
export function asLiteral(text: string): string {
  return `={{ ${JSON.stringify(text).replaceAll('}', '\\u007d')} }}`
}
