import {readFileSync, writeFileSync} from 'node:fs'

// oclif lists commands in the order in which it finds their files, which differs from one build to the next.
const file = 'oclif.manifest.json'
const manifest = JSON.parse(readFileSync(file, 'utf8'))
manifest.commands = Object.fromEntries(Object.entries(manifest.commands).sort(([a], [b]) => (a < b ? -1 : 1)))
writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`)
