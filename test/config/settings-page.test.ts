import {readFileSync} from 'node:fs'
import {expect, test} from 'vitest'
import type {Variables} from '../../src/lib/config/environment.js'
import {readSettings} from '../../src/lib/config/settings.js'

const page = readFileSync(new URL('../../docs/settings.md', import.meta.url), 'utf8')

/** Some variables are read only when another turns their feature on. */
const FEATURES_ON: Variables = {
  DB_TYPE: 'postgresdb',
  QUEUE_HEALTH_CHECK_ACTIVE: 'true',
  N8N_HYPERVISOR_MODE: 'true',
  N8N_OTEL_ENABLED: 'true',
}

function namesRead(): string[] {
  const names = new Set<string>()
  for (const variables of [{}, FEATURES_ON]) {
    const get = (target: Variables, name: string): string | undefined => {
      // The page states the rules for the file and lower-case forms once.
      names.add(name.replace(/_FILE$/, '').toUpperCase())
      return target[name]
    }
    readSettings(new Proxy(variables, {get}))
  }
  return [...names].sort()
}

test('the settings page has one row for each variable that is read, and for no other', () => {
  const rows = [...page.matchAll(/^\| `(.+?)` \|/gm)].map(([, name]) => name)
  expect(rows.sort()).toEqual(namesRead())
})

test('wherever the settings page names a variable, it spells out one that is read', () => {
  const known = [...namesRead(), 'FULL', 'NORMAL']
  const named = [...page.matchAll(/`([A-Z\d_…{},*]{2,})`/g)].map(([, name]) => name)
  expect(named).toContain('N8N_PORT')
  expect(named.filter((name) => !known.includes(name))).toEqual([])
})
