import {isExpression} from '../expressions/template.js'
import {isJsonObject, type Json, type JsonObject} from '../support/json.js'
import {fieldsOf, groupsOf, type Property} from './description.js'
import {isDisplayed, type Lookup, type Subject} from './display.js'

/** How an expression names a parameter beside its own. */
const SIBLING = /\$parameter\[["']&([^"']+)["']]/g

/**
 * The parameters as a hosted node expects them. An export omits what is left at its default, and keeps what is no longer
 * displayed; here the first is filled in and the second is dropped.
 */
export function withDefaults(properties: readonly Property[], given: JsonObject, subject: Subject): JsonObject {
  return new Level(properties, given, subject, 'all').fill()
}

/** The parameters at the top, or those of one collection or of one entry in a list. */
class Level {
  private readonly seen = new Map<string, Json | undefined>()

  constructor(
    private readonly properties: readonly Property[],
    private readonly given: JsonObject,
    private readonly subject: Subject,
    /** A collection holds only the fields that its author added. */
    private readonly holds: 'all' | 'given',
    private readonly top?: Level,
  ) {}

  fill(): JsonObject {
    const filled: JsonObject = {}
    for (const property of this.properties) {
      if (this.holds === 'given' && this.given[property.name] === undefined) continue
      if (isDisplayed(property, this.lookup, this.subject)) filled[property.name] = this.valueOf(property)
    }
    for (const [name, value] of Object.entries(filled)) {
      if (isExpression(value)) filled[name] = value.replace(SIBLING, (_, sibling) => sourceOf(filled[sibling]))
    }
    return filled
  }

  /** A rule sees a parameter even if that is hidden, unless several share its name: then it sees the displayed one. */
  private readonly lookup: Lookup = (name) => {
    if (name.startsWith('/')) return (this.top ?? this).lookup(name.slice(1))
    if (!this.seen.has(name)) {
      // Ends a circle of rules.
      this.seen.set(name, this.given[name])
      const named = this.properties.filter((property) => property.name === name)
      const shown = named.length === 1 ? named[0] : named.findLast((one) => isDisplayed(one, this.lookup, this.subject))
      const isAbsent = !shown || (this.holds === 'given' && this.given[name] === undefined)
      this.seen.set(name, isAbsent ? undefined : this.plainValueOf(shown))
    }
    return this.seen.get(name)
  }

  private plainValueOf({name, type, default: fallback, noDataExpression}: Property): Json | undefined {
    const given = this.given[name]
    if (given === undefined && type === 'resourceLocator' && isJsonObject(fallback)) return {__rl: true, ...fallback}
    const keepsNull = given === null && ['boolean', 'number', 'options'].includes(type)
    const value = keepsNull ? given : (given ?? fallback)
    return noDataExpression && isExpression(value) ? value.slice(1) : value
  }

  private valueOf(property: Property): Json | undefined {
    const value = this.plainValueOf(property)
    const isList = property.typeOptions?.multipleValues
    const isGiven = this.given[property.name] !== undefined
    if (property.type === 'collection') {
      if (isList) return isGiven || Array.isArray(value) ? value : []
      return isGiven && isJsonObject(value) ? this.below(fieldsOf(property), value, 'given') : value
    }
    if (property.type !== 'fixedCollection') return value
    if (!isJsonObject(value)) return Array.isArray(value) ? {} : value
    const groups: JsonObject = {}
    for (const {name, values} of groupsOf(property)) {
      const entries = value[name]
      const fill = (entry: Json): Json => (isJsonObject(entry) ? this.below(values, entry, 'all') : entry)
      if (entries !== undefined) groups[name] = Array.isArray(entries) ? entries.map(fill) : fill(entries)
    }
    return groups
  }

  private below(properties: readonly Property[], given: JsonObject, holds: Level['holds']): JsonObject {
    return new Level(properties, given, this.subject, holds, this.top ?? this).fill()
  }
}

/** A parameter's value as source text within an expression. Braces are escaped, as two would end that expression. */
function sourceOf(value: Json | undefined): string {
  if (typeof value !== 'string') return `(${JSON.stringify(value, null, 1)})`
  const quoted = (text: string): string => JSON.stringify(text).replaceAll('{', '\\x7b').replaceAll('}', '\\x7d')
  return isExpression(value) ? `$evaluateExpression(${quoted(value.slice(1))})` : quoted(value)
}
