// Puts what the interpreters read, and tsc does not emit, beside their code.
import {copyFileSync} from 'node:fs'
import {basename, join} from 'node:path'
import {globSync} from 'tinyglobby'

const FOLDER = 'lib/sandbox/interpreters'
// AlaSQL is copied rather than depended on, as it would bring React Native through an optional package. For the same
// reason, `overrides` in package.json puts a tiny package in the place of that one.
const ALASQL = 'node_modules/alasql'

for (const file of [...globSync(`src/${FOLDER}/*.py`), `${ALASQL}/dist/alasql.min.js`]) {
  copyFileSync(file, join('dist', FOLDER, basename(file)))
}
copyFileSync(`${ALASQL}/LICENSE`, join('dist', FOLDER, 'alasql.LICENSE.txt'))
