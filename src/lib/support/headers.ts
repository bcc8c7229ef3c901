const PARAMETER = /(?:^|;)\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|"?([^;]*))/g

/** A header's parameter. Senders leave out quotes and the leading type, which strict parsers refuse. */
export function parameterOf(header: string | undefined, name: string): string | undefined {
  if (!header?.includes('=')) return undefined
  const [, , quoted, bare] = [...header.matchAll(PARAMETER)].findLast(([, key]) => key?.toLowerCase() === name) ?? []
  return quoted?.replace(/\\(["\\])/g, '$1') ?? bare?.trim()
}

/** A Content-Type without its parameters, in lower case. */
export function mediaTypeOf(contentType: string | undefined): string {
  return contentType?.split(';', 1)[0]?.trim().toLowerCase() ?? ''
}
