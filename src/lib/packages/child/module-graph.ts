import {readFileSync, realpathSync} from 'node:fs'
import {createRequire} from 'node:module'
import {isAbsolute, relative, sep} from 'node:path'
import {type AnyNode, parse} from 'acorn'
import {full} from 'acorn-walk'
import {staticKey} from '../../expressions/parse.js'
import {onlyComputes, requiredBy} from '../../sandbox/built-in-modules.js'

/** Libraries that only compute. `n8n-core` is among them because baton stands in for it. */
const PURE_LIBRARIES = new Set(
  `n8n-workflow n8n-core lodash luxon moment moment-timezone uuid change-case title-case qs xml2js jsonwebtoken
  mime-types zod form-data isbot iconv-lite iso-639-1 currency-codes rrule @n8n/utils/sleep
  @n8n/utils/format-pem-block @n8n/utils/errors/ensure-error`.split(/\s+/),
)
/** Names through which a file could reach the outside, or load code that is not seen here. */
const DOORS = new Set(
  'require module process global globalThis eval Function fetch WebSocket EventSource XMLHttpRequest'.split(' '),
)
const HARMLESS_MEMBERS = new Set(['module.exports', 'process.env', 'process.nextTick'])

/** Tells from a package's files, without running them, whether they can reach the outside by means of their own. */
export class ModuleGraph {
  /** The package's files that each file loads, or `undefined` if it does anything that is not known to be harmless. */
  private readonly loads = new Map<string, readonly string[] | undefined>()
  private readonly verdicts = new Map<string, boolean>()

  constructor(private readonly root: string) {}

  /** Whether this file and all that it may load only compute. Whatever cannot be told counts against it. */
  onlyComputes(entry: string): boolean {
    const verdict = this.verdicts.get(entry) ?? this.walk(entry)
    this.verdicts.set(entry, verdict)
    return verdict
  }

  private walk(entry: string): boolean {
    const files = new Set([entry])
    for (const file of files) {
      if (!this.loads.has(file)) this.loads.set(file, this.read(file))
      const loaded = this.loads.get(file)
      if (!loaded) return false
      for (const each of loaded) files.add(each)
    }
    return true
  }

  private read(file: string): string[] | undefined {
    if (file.endsWith('.json')) return []
    if (!/\.c?js$/.test(file)) return undefined
    try {
      const {resolve} = createRequire(file)
      const files = specifiersIn(readFileSync(file, 'utf8'))
        ?.filter((specifier) => !isPure(specifier))
        .map((specifier) => resolve(specifier))
      return files?.every((each) => this.isOwn(each)) ? files : undefined
    } catch {
      return undefined
    }
  }

  /** A built-in module resolves to its bare name. */
  private isOwn(file: string): boolean {
    const steps = relative(realpathSync(this.root), file).split(sep)
    return isAbsolute(file) && !steps.includes('..') && !steps.includes('node_modules')
  }
}

function isPure(specifier: string): boolean {
  const [name = '', ...rest] = specifier.split('/')
  return !rest.includes('..') && (onlyComputes(specifier) || PURE_LIBRARIES.has(name) || PURE_LIBRARIES.has(specifier))
}

/** What a CommonJS file requires, or `undefined` if it uses one of the doors in any other way. */
function specifiersIn(source: string): string[] | undefined {
  const specifiers: string[] = []
  let unexplained = 0
  full(parse(source, {ecmaVersion: 'latest', allowReturnOutsideFunction: true}), (node) => {
    const specifier = requiredBy(node)
    if (specifier !== undefined) specifiers.push(specifier)
    if (specifier !== undefined || isHarmlessMember(node)) unexplained--
    else if (isDoor(node)) unexplained++
  })
  return unexplained === 0 ? specifiers : undefined
}

function isDoor(node: AnyNode): boolean {
  // A form of `form-data` can send itself.
  if (node.type === 'MemberExpression') return staticKey(node) === 'submit'
  return node.type === 'ImportExpression' || (node.type === 'Identifier' && DOORS.has(node.name))
}

function isHarmlessMember(node: AnyNode): boolean {
  if (node.type !== 'MemberExpression' || node.object.type !== 'Identifier') return false
  return HARMLESS_MEMBERS.has(`${node.object.name}.${staticKey(node)}`)
}
