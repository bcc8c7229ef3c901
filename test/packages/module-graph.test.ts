import {mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {ModuleGraph} from '../../src/lib/packages/child/module-graph.js'

function onlyComputes(source: string) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'baton-graph-')))
  onTestFinished(() => rmSync(folder, {recursive: true}))
  const files = {
    'own/node.js': source,
    'own/circle.js': "require('./node'); require('./data.json')",
    'own/data.json': '{}',
    'own/socket.js': "exports.open = () => require('net')",
    'own/node_modules/driver/index.js': '',
    'other.js': '',
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), {recursive: true})
    writeFileSync(join(folder, name), text)
  }
  return new ModuleGraph(join(folder, 'own')).onlyComputes(join(folder, 'own/node.js'))
}

test.each([
  "require('n8n-workflow'); require('lodash/get'); require('node:crypto')",
  "module.exports = require('./circle')",
  "exports.hint = 'fetch the rows' + process.env.HINT",
])('%s only computes', (source) => expect(onlyComputes(source)).toBe(true))

test.each([
  "require('./socket')",
  "require('driver')",
  "require('../other')",
  "require('./missing')",
  'require(name)',
  'const load = require',
  "module.require('net')",
  "import('net')",
  'fetch(url)',
  'globalThis.fetch(url)',
  'new WebSocket(url)',
  "process.binding('tcp_wrap')",
  "new (require('form-data'))().submit(url)",
  "import net from 'net'",
])('%s may reach the outside', (source) => expect(onlyComputes(source)).toBe(false))
