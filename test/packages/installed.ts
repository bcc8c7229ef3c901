import {cpSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {afterAll} from 'vitest'

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))

/** A packages folder that holds our own small packages, as npm would leave it. */
export function packagesFolder(names = ['n8n-nodes-acme', 'n8n-nodes-broken']) {
  const folder = mkdtempSync(join(tmpdir(), 'baton-packages-'))
  for (const name of names) cpSync(fixture(name), join(folder, 'node_modules', name), {recursive: true})
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({dependencies: Object.fromEntries(names.map((name) => [name, '*']))}),
  )
  afterAll(() => rmSync(folder, {recursive: true, force: true}))
  return folder
}

export const acme = (type: string, parameters: object = {}, more: object = {}) => ({
  name: 'Acme',
  type: `n8n-nodes-acme.${type}`,
  typeVersion: type.match(/^acme(Tool)?$/) ? 2 : 1,
  position: [0, 0],
  parameters,
  ...more,
})
