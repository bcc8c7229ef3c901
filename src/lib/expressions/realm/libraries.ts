import {library} from './bridge.js'

type Luxon = typeof import('luxon')

export const jmespath = library<typeof import('jmespath')>('jmespath')
/** The slash names the package rather than Node's module. */
export const buffer = library<typeof import('node:buffer')>('buffer/')
const loadLuxon = library<Luxon>('luxon')

let timezone = 'UTC'
let applied: string | undefined

export function useTimezone(name: string): void {
  timezone = name
}

/** Luxon, with the workflow's time zone as its default. */
export function luxon(): Luxon {
  const loaded = loadLuxon()
  if (applied !== timezone) loaded.Settings.defaultZone = applied = timezone
  return loaded
}
