// Joins what the command line and its child processes load into a few files. Node takes longer to find and open a
// module than to run it, and a server would otherwise open some 700 before its first answer.
import {readFileSync, writeFileSync} from 'node:fs'
import {build} from 'rolldown'
import {globSync} from 'tinyglobby'

const OUTPUT = 'dist/bundle'
const ENTRIES = [
  'commands/**/*.js',
  'lib/cli/bases/unknown-command.js',
  'lib/roles/hypervisor-child.js',
  'lib/packages/child/main.js',
  'lib/runtime/data/stored-runs/reader.js',
]
/** Libraries of many small files that most processes load. The others are loaded from `node_modules`. */
const JOINED = ['bull', 'fastify', 'form-data', 'ioredis', 'lodash-es', 'pg', 'qs', 'undici', 'zod']

const {dependencies} = JSON.parse(readFileSync('package.json', 'utf8'))
const apart = Object.keys(dependencies).filter((name) => !JOINED.includes(name))
const isApart = (specifier) => apart.some((name) => `${specifier}/`.startsWith(`${name}/`))
/** It loads the modules of a realm from the folders beside it. */
const REALM = '/sandbox/child/realm.js'

const {output} = await build({
  input: Object.fromEntries(globSync(ENTRIES, {cwd: 'dist'}).map((file) => [file.slice(0, -3), `dist/${file}`])),
  platform: 'node',
  external: (specifier, importer) => !importer?.includes('node_modules') && isApart(specifier),
  plugins: [
    {name: 'realm', resolveId: (id) => (id.endsWith(REALM) ? {id: `#dist/lib${REALM}`, external: true} : null)},
  ],
  // A process keeps the text of all that it has loaded. The libraries' notices are gathered below.
  output: {dir: OUTPUT, cleanDir: true, comments: false, chunkFileNames: 'shared/[name]-[hash].js'},
})

const folders = output.flatMap(({moduleIds}) =>
  moduleIds.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []),
)
const notices = [...new Set(folders)].sort().map((folder) => {
  const {name, version, license} = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const read = (pattern) =>
    globSync(pattern, {cwd: folder, absolute: true, caseSensitiveMatch: false}).map((file) =>
      readFileSync(file, 'utf8'),
    )
  const texts = read('licen[cs]e*')
  // Some libraries have their notice only at the end of their README.
  if (texts.length === 0) texts.push(...read('readme*').flatMap((text) => /^#+ licen[cs]e.*/ims.exec(text) ?? []))
  return [`${name}@${version} (${license})`, ...texts].join('\n\n')
})
writeFileSync(`${OUTPUT}/LICENSES.txt`, notices.join('\n\n---\n\n'))
