// Loads our own modules, and the libraries that workflow code sees, as scripts. A script, unlike an ES module, is
// compiled once for all realms and runs synchronously.
import {readFileSync} from 'node:fs'
import {createRequire} from 'node:module'
import {fileURLToPath} from 'node:url'
import {Script} from 'node:vm'
import {type Declaration, type Identifier, type ImportDeclaration, parse} from 'acorn'

const OWN_CODE = fileURLToPath(new URL('../..', import.meta.url))
const paths = new Map<string, string>()
const scripts = new Map<string, Script>()

export function resolveModule(specifier: string, from: string): string {
  const key = `${from}\n${specifier}`
  const path = paths.get(key) ?? createRequire(from).resolve(specifier)
  paths.set(key, path)
  return path
}

/** A script that gives the module as a function, in the manner of CommonJS. */
export function moduleScript(path: string): Script {
  let script = scripts.get(path)
  if (!script) {
    const text = readFileSync(path, 'utf8')
    const [parameters, body] = path.startsWith(OWN_CODE) ? [', bridge', toCommonJs(text)] : ['', text]
    script = new Script(`(function (exports, require, module${parameters}) {'use strict';${body}\n})`, {
      filename: 'baton',
    })
    scripts.set(path, script)
  }
  return script
}

/** Knows named imports and exported declarations, which are all that the realm's modules use. */
function toCommonJs(text: string): string {
  return parse(text, {ecmaVersion: 'latest', sourceType: 'module'})
    .body.map((node) => {
      if (node.type === 'ImportDeclaration') return importStatement(node)
      if (node.type !== 'ExportNamedDeclaration') return text.slice(node.start, node.end)
      if (!node.declaration) return ''
      const exports = declaredNames(node.declaration).map((name) => `exports.${name} = ${name};`)
      return `${text.slice(node.declaration.start, node.end)}\n${exports.join('')}`
    })
    .join('\n')
}

function importStatement({specifiers, source}: ImportDeclaration): string {
  const bindings = specifiers.map(
    (one) => `${'imported' in one ? (one.imported as Identifier).name : 'default'}: ${one.local.name}`,
  )
  return `const {${bindings}} = require(${source.raw});`
}

function declaredNames(declaration: Declaration): string[] {
  const ids = declaration.type === 'VariableDeclaration' ? declaration.declarations.map(({id}) => id) : [declaration.id]
  return ids.map((id) => (id as Identifier).name)
}
