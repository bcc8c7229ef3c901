/** A template is text with `{{ code }}` blocks in it. */
export type Chunk = {readonly text: string} | {readonly code: string}

/** The position of the next `marker` that no backslash escapes, or -1. */
function find(marker: string, text: string, from: number): number {
  for (let at = text.indexOf(marker, from); at !== -1; at = text.indexOf(marker, at + marker.length)) {
    let backslashes = 0
    while (at - backslashes > from && text[at - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return -1
}

/**
 * As in n8n, the first `}}` ends a block even inside a string, a block that is never closed runs to the end, and a
 * doubled backslash is one backslash only in text that a block follows.
 */
export function splitTemplate(template: string): Chunk[] {
  const chunks: Chunk[] = []
  let at = 0
  while (at < template.length) {
    const open = find('{{', template, at)
    if (open === -1) return [...chunks, {text: template.slice(at)}]
    if (open > at) chunks.push({text: template.slice(at, open).replaceAll('\\\\', '\\')})
    if (open + 2 === template.length) break
    const close = find('}}', template, open + 2)
    const end = close === -1 ? template.length : close
    chunks.push({code: template.slice(open + 2, end).replaceAll('\\}}', '}}')})
    at = end + 2
  }
  return chunks
}
