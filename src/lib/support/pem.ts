/** A key or certificate that was pasted into a one-line field has spaces or `\n` where its line breaks were. */
export function asPem(text: string): string {
  const parts = text.split('-----').map((part, index) => (index % 2 ? part : withLineBreaks(part)))
  return parts.join('-----')
}

/** A key that OpenSSL encrypted in its older way begins with two header lines and an empty one. */
function withLineBreaks(part: string): string {
  return `\n${part}\n`
    .replace(/(?:\s|\\[nr])+/g, '\n')
    .replace(/^\nProc-Type:\n(.+)\nDEK-Info:\n(.+)/, '\nProc-Type: $1\nDEK-Info: $2\n')
}
