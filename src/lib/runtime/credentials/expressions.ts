import {isDeepStrictEqual} from 'node:util'
import mapValues from 'lodash-es/mapValues.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {Credentials, CredentialUse} from '../../engine/host.js'
import {ExpressionError} from '../../expressions/errors.js'
import {evaluateTemplates} from '../../expressions/evaluate.js'
import {asLiteral} from '../../expressions/literal.js'
import type {Sandbox} from '../../expressions/sandbox.js'
import type {Scope} from '../../expressions/scope.js'
import {compileTemplate, expressionsIn, isExpression} from '../../expressions/template.js'
import type {MaybePromise} from '../../support/async.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {credentialNameOf, type WorkflowNode} from '../../workflow/definition.js'

/** Credentials with their expressions evaluated. As in n8n, those see all that the node's own parameters do. */
export class EvaluatedCredentials implements Credentials {
  constructor(
    private readonly stored: Credentials,
    private readonly sandbox: Sandbox,
    /** Asked only for fields that hold expressions. */
    private readonly scopeFor: (fields: JsonObject) => MaybePromise<Scope>,
  ) {}

  async get(node: WorkflowNode, type: string, use: CredentialUse = {}): Promise<JsonObject> {
    return this.evaluate(await this.stored.get(node, type), node, type, use)
  }

  peek(node: WorkflowNode, type: string): JsonObject | undefined {
    const stored = this.stored.peek(node, type)
    return expressionsIn(stored).length === 0 ? stored : undefined
  }

  async update(...request: Parameters<Credentials['update']>): Promise<JsonObject> {
    const [node, type, change, use = {}] = request
    let after: JsonObject = {}
    await this.stored.update(node, type, async (stored) => {
      const before = await this.evaluate(stored, node, type, use)
      after = await change(before)
      return toStore(stored, before, after) as JsonObject
    })
    return after
  }

  async evaluate(stored: JsonObject, node: WorkflowNode, type: string, use: CredentialUse): Promise<JsonObject> {
    const names = Object.keys(stored).filter((name) => expressionsIn(stored[name]).length > 0)
    if (names.length === 0) return stored
    const {asFieldOf} = await import('../../nodes/credential-types.js')
    const {itemIndex = 0, defaults} = use
    const [scope, fields] = [await this.scopeFor(stored), {...stored}]
    const evaluateText = async (text: string): Promise<unknown> => {
      const options = {sandbox: this.sandbox, from: itemIndex, count: 1, extras: {$self: {...defaults, ...fields}}}
      return (await evaluateTemplates([compileTemplate(text)], scope, options)).get(0, itemIndex)
    }
    for (const name of names) {
      try {
        fields[name] = asFieldOf(type, name, await withValues(stored[name], evaluateText))
      } catch (error) {
        if (!(error instanceof ExpressionError)) throw error
        // The error's description may quote the field, which is a secret.
        const field = `The field '${name}' of the credential "${credentialNameOf(node, type)}"`
        throw new NodeOperationError(`${field} has an expression that failed: ${error.message}`, {
          description: 'A field that begins with "=" is an expression.',
        })
      }
    }
    return fields
  }
}

async function withValues(
  value: Json | undefined,
  evaluateText: (text: string) => Promise<unknown>,
): Promise<Json | undefined> {
  if (isExpression(value)) return JSON.parse(JSON.stringify((await evaluateText(value)) ?? null)) ?? undefined
  if (typeof value !== 'object' || value === null) return value
  const entries = await Promise.all(
    Object.entries(value).map(async ([name, inner]) => [name, await withValues(inner, evaluateText)]),
  )
  return Array.isArray(value) ? entries.map(([, inner]) => inner as Json) : Object.fromEntries(entries)
}

/** What did not change keeps its expression. What did came from a service, and must never be read as one. */
function toStore(stored: Json | undefined, before: Json | undefined, after: Json | undefined): Json | undefined {
  if (isDeepStrictEqual(before, after)) return stored
  if (isExpression(after)) return asLiteral(after)
  if (Array.isArray(after)) return after.map((each) => toStore(each, undefined, each) as Json)
  if (!isJsonObject(after)) return after
  const [kept, earlier] = isJsonObject(stored) && isJsonObject(before) ? [stored, before] : [{}, {}]
  return mapValues({...earlier, ...after}, (_, name) => toStore(kept[name], earlier[name], after[name]))
}
