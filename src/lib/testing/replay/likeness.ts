import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {NodeRun} from '../../workflow/items.js'
import {resumeUrlOf} from '../trial/facts.js'
import {dataOf, outputsOf} from '../trial/outcome.js'

const RESUME_URL = /https?:\/\/[^\s"'<>?]{1,300}?\/(webhook|form)-waiting\/\d+\?signature=[\w-]+/g
const TIME = /(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?|\b1\d{12}\b)/

/** Puts the URL that a test has in the place of an execution's own. */
export function withTestResumeUrl(text: string, executionId: string): string {
  return text.includes('-waiting/') ? text.replace(RESUME_URL, (_, base) => resumeUrlOf(executionId, base)) : text
}

/** What counts of a node's run, in the form in which it is shown. */
export function resultOf({data, error, executionStatus}: NodeRun): Json {
  if (executionStatus === 'waiting') return 'waiting'
  if (error && !data?.main) return {error: error.message}
  const outputs = outputsOf(data).map(dataOf)
  const used = outputs.slice(0, outputs.findLastIndex((items) => items.length > 0) + 1)
  return JSON.parse(JSON.stringify(used.length > 1 ? {outputs: used} : (used[0] ?? [])))
}

/**
 * Tells what a repeated run really does differently. A record has each node's start, and not the moments at which it
 * read the clock, so times within `slackMs` of each other are the same.
 */
export class Likeness {
  constructor(
    private readonly executionId: string,
    private readonly slackMs: number,
  ) {}

  /** `onText` is told of each pair of texts that differ. */
  holds(then: Json | undefined, now: Json | undefined, onText?: (then: string, now: string) => void): boolean {
    if (then === now) return true
    if (typeof then === 'number' && typeof now === 'number') return this.textsAgree(`${then}`, `${now}`)
    if (typeof then === 'string' && typeof now === 'string') {
      if (this.textsAgree(then, now)) return true
      onText?.(then, now)
      return false
    }
    const areLists = Array.isArray(then) && Array.isArray(now)
    if (!areLists && !(isJsonObject(then) && isJsonObject(now))) return false
    const [before, after] = [then, now] as [JsonObject, JsonObject]
    const keys = new Set([...Object.keys(before), ...Object.keys(after)])
    return [...keys].filter((key) => !this.holds(before[key], after[key], onText)).length === 0
  }

  private textsAgree(then: string, now: string): boolean {
    const [before = [], after = []] = [then, now].map((text) => withTestResumeUrl(text, this.executionId).split(TIME))
    const timeOf = (text = ''): number => Number(text) || Date.parse(text)
    // The same moment in another zone or form is a difference.
    const formOf = (text = ''): string => text.replace(/^.{19}(\.\d+)?|^\d{13}$/, (all) => `${all.length}`)
    const isNear = (one: string, other?: string): boolean =>
      Math.abs(timeOf(one) - timeOf(other)) <= this.slackMs && formOf(one) === formOf(other)
    return (
      before.length === after.length &&
      before.every((part, at) => part === after[at] || (at % 2 === 1 && isNear(part, after[at])))
    )
  }
}
