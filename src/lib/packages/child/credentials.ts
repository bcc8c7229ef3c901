import type {JsonObject} from '../../support/json.js'
import {fieldsWithDefaults} from '../credential-fields.js'
import {withDefaults} from '../defaults.js'
import {type Property, withAncestors} from '../description.js'
import {lasting} from '../lasting.js'
import type {WantedCredential} from '../protocol.js'
import type {CredentialClass} from './classes.js'
import type {NodeCall} from './node-call.js'

type DescribedType = ReturnType<typeof withAncestors> & {readonly defaults: JsonObject}

const describedTypes = new WeakMap<CredentialClass, DescribedType>()

function describe(type: string, find: (name: string) => CredentialClass | undefined): DescribedType {
  const {lineage, properties} = withAncestors(type, find)
  return {lineage, properties, defaults: lasting(withDefaults(properties, {}, {version: 1}))}
}

/** One credential of a node, with its type. */
export class Credential {
  readonly definition: CredentialClass | undefined
  readonly lineage: readonly string[]
  readonly properties: readonly Property[]
  private readonly defaults: JsonObject

  constructor(
    private readonly call: NodeCall,
    readonly type: string,
    private readonly itemIndex = 0,
  ) {
    const find = (name: string): CredentialClass | undefined => call.loader.credential(name, call.facts.type)
    this.definition = find(type)
    const described = (this.definition && describedTypes.get(this.definition)) ?? describe(type, find)
    if (this.definition) describedTypes.set(this.definition, described)
    ;({lineage: this.lineage, properties: this.properties, defaults: this.defaults} = described)
  }

  async read(): Promise<JsonObject> {
    return this.complete(this.takeSent() ?? (await this.call.parent.call('credential', this.wanted())))
  }

  /**
   * Under a lock that all processes share, calls `change` with the fields as they are now, and saves those that it
   * gives. Gives all the fields after that.
   */
  async update(change: (fields: JsonObject) => Promise<JsonObject | undefined>): Promise<JsonObject> {
    // No later read may get the fields from before this change.
    this.takeSent()
    // What crosses to the parent and back loses its class and most of its fields.
    let failure: unknown
    const onLocked = async (stored: JsonObject): Promise<JsonObject | undefined> => {
      const changes = await change(this.complete(stored)).catch((error) => {
        failure = error
        return undefined
      })
      return changes && {...stored, ...JSON.parse(JSON.stringify(changes))}
    }
    const saved = await this.call.parent.call('updateCredential', this.wanted(), {change: onLocked})
    if (failure) throw failure
    return this.complete(saved)
  }

  /** What came with the call serves once: by the next read, another process may have renewed a token. */
  private takeSent(): JsonObject | undefined {
    const {credentials = {}} = this.call.facts
    const fields = Object.hasOwn(credentials, this.type) ? credentials[this.type] : undefined
    delete credentials[this.type]
    return fields
  }

  private wanted(): WantedCredential {
    return {
      type: this.type,
      subNode: this.call.subNode,
      itemIndex: this.itemIndex,
      defaults: this.defaults,
    }
  }

  /** Fills in the type's defaults, which may be expressions over the other fields. */
  private complete(stored: JsonObject): JsonObject {
    const fields = fieldsWithDefaults(this.properties, stored)
    for (const [name, value] of Object.entries(fields)) {
      // What is stored arrives evaluated. It may hold an item's text, which must not be evaluated again.
      if (typeof stored[name] === 'string') fields[name] = stored[name]
      else if (typeof value === 'string') fields[name] = this.call.expressions.ofRule(value, {$self: fields})
    }
    return fields
  }
}
