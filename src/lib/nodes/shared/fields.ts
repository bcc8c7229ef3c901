import toPath from 'lodash-es/toPath.js'
import {NodeOperationError} from '../../engine/errors.js'
import {copyFields, type Json, type JsonObject, setOwn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'

type Value = Json | undefined

const PATH_SYNTAX = /\.|\[.*\]/
const LIST_INDEX = /^(?:0|[1-9]\d*)$/
/** Writing far past a list's end would fill memory with nulls once the item is saved. */
const MAX_LIST_GAP = 1_000_000

/** The steps of a name such as `a.b[0]`. A field that has the whole name as its key comes first, as in n8n. */
function stepsOf(json: JsonObject, name: string, dotNotation: boolean): string[] | undefined {
  return dotNotation && PATH_SYNTAX.test(name) && !Object.hasOwn(json, name) ? toPath(name) : undefined
}

/** A field of an item. What objects inherit, such as `constructor`, is no field. */
export function getField(json: JsonObject, name: string, dotNotation = true): Value {
  const steps = stepsOf(json, name, dotNotation)
  return steps ? steps.reduce<Value>(childOf, json) : childOf(json, name)
}

/** Throws unless some item has the field. `parameter` is where its name came from. */
export function requireField(items: readonly Item[], name: string, dotNotation: boolean, parameter: string): void {
  if (items.some(({json}) => getField(json, name, dotNotation) !== undefined)) return
  throw new NodeOperationError(`No item has the field '${name}'`, {parameter})
}

/** Sets a field of `json`, which must be the caller's own. What lies below it may be shared, and so is copied. */
export function setField(json: JsonObject, name: string, value: Value, dotNotation = true): void {
  const steps = stepsOf(json, name, dotNotation)
  if (steps) setAt(json, steps, value)
  else setOwn(json, name, value)
}

/** Removes a field of `json`, which must be the caller's own. An entry of a list leaves a gap. */
export function removeField(json: JsonObject, name: string, dotNotation = true): void {
  const steps = stepsOf(json, name, dotNotation) ?? [name]
  if (steps.length > 1 && getField(json, name) === undefined) return
  const last = steps.pop() ?? name
  let parent = json
  for (const step of steps) {
    const child = childOf(parent, step)
    if (!isContainer(child)) return
    parent = adopt(parent, step, copyOf(child))
  }
  Reflect.deleteProperty(parent, last)
}

/** What follows the last dot, which is how n8n names a nested field that it lifts to the top. */
export function lastStep(name: string, dotNotation = true): string {
  return dotNotation ? name.slice(name.lastIndexOf('.') + 1) : name
}

function setAt(json: JsonObject, steps: readonly string[], value: Value): void {
  let parent = json
  for (const [depth, step] of steps.entries()) {
    // n8n writes nothing along a path that leads into an object's prototype.
    if (step === '__proto__' || step === 'constructor' || step === 'prototype') return
    if (Array.isArray(parent) && Number(step === 'length' ? value : step) > parent.length + MAX_LIST_GAP) {
      throw new RangeError(`The field '${steps.join('.')}' lies too far past the end of its list`)
    }
    const next = steps[depth + 1]
    if (next === undefined) parent[step] = value
    else {
      const child = childOf(parent, step)
      parent = adopt(parent, step, isContainer(child) ? copyOf(child) : LIST_INDEX.test(next) ? [] : {})
    }
  }
}

function childOf(parent: Value, key: string): Value {
  return parent !== null && parent !== undefined && Object.hasOwn(parent as object, key)
    ? (parent as JsonObject)[key]
    : undefined
}

function isContainer(value: Value): value is JsonObject | Json[] {
  return typeof value === 'object' && value !== null
}

function copyOf(container: JsonObject | Json[]): JsonObject | Json[] {
  return Array.isArray(container) ? [...container] : copyFields(container)
}

function adopt(parent: JsonObject, key: string, child: JsonObject | Json[]): JsonObject {
  setOwn(parent, key, child)
  return child as JsonObject
}
