import type {Variables} from './environment.js'
import {settingNames} from './settings.js'

/** Fewer than other suggestions allow, since many of n8n's names differ in only one word. */
const MAX_TYPING_SLIPS = 2
const OFF = /^(false|0|-1|off|no|none)$/i
/** These take something away, whatever their value. */
const SUBTRACTING = /_(DISABLED?|HIDE|SKIP)(_|$)/
/** Kubernetes sets these for a service whose name begins with `n8n`. */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)/
/** With these values, they ask for what baton always does. */
const ALWAYS_SO: Readonly<Record<string, RegExp>> = {
  N8N_AGENTS_TRACING_ENABLED: /^true$/i,
  N8N_BLOCK_FILE_ACCESS_TO_N8N_FILES: /^true$/i,
  N8N_ENFORCE_SETTINGS_FILE_PERMISSIONS: /^(true|false)$/i,
  N8N_MULTI_MAIN_SETUP_ENABLED: /^(true|false)$/i,
  N8N_OTEL_EXPORTER_OTLP_PROTOCOL: /^http\/protobuf$/,
  N8N_RUNNERS_ENABLED: /^(true|false)$/i,
  N8N_RUNNERS_MODE: /^internal$/,
}

/** Warnings of the `N8N_` variables that ask for something and get nothing. They quote no value, as it may be a secret. */
export async function unreadVariableWarnings(variables: Variables): Promise<string[]> {
  const known = settingNames()
  const unread = Object.keys(variables)
    .filter((name) => name.startsWith('N8N_') && variables[name] && !SERVICE_LINK.test(name))
    .filter((name) => !known.includes(name) && !known.includes(withoutFile(name)))
    .sort()
  if (unread.length === 0) return []

  const {closest, distance} = await import('fastest-levenshtein')
  const warnings: string[] = []
  const lacking: string[] = []
  for (const name of unread) {
    const plain = withoutFile(name)
    const nearest = closest(plain, known)
    const meant = distance(plain, nearest) <= MAX_TYPING_SLIPS ? nearest : known.find((each) => plain === `N8N_${each}`)
    if (meant) warnings.push(`${name} is not a setting. Did you mean ${name.replace(plain, meant)}?`)
    else if (asksForSomething(name, `${variables[name]}`.trim())) lacking.push(name)
  }
  if (lacking.length > 0)
    warnings.push(`baton lacks what these variables ask for, and ignores them: ${lacking.join(', ')}`)
  return warnings
}

function withoutFile(name: string): string {
  return name.replace(/_FILE$/, '')
}

function asksForSomething(name: string, value: string): boolean {
  const usual = ALWAYS_SO[name]
  return usual ? !usual.test(value) : !OFF.test(value) && !SUBTRACTING.test(name)
}
