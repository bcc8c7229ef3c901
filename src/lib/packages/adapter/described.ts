import {type CompiledParameters, compileParameters} from '../../engine/compile-parameters.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {withDefaults} from '../defaults.js'
import {askingForApproval, type FoundType} from '../derived-types.js'
import {choicesOf, type NodeDescription, type Property} from '../description.js'
import {isDisplayed, lookupIn, type Subject} from '../display.js'

/** Parameters that n8n adds to a package's own, and that are kept as they were written. */
const ADDED = ['pollTimes', 'requestOptions', 'descriptionType', 'toolDescription']
const APPROVAL_MESSAGE = '=The agent wants to use {{ $tool.name }}.'

/** One node of a workflow, read by the description of its version. */
export class Described {
  /** With its defaults. */
  readonly node: WorkflowNode
  readonly description: NodeDescription
  readonly classType: string
  readonly isApproval: boolean
  private readonly subject: Subject
  private compiled: CompiledParameters | undefined

  constructor(written: WorkflowNode, {classType, use, descriptions}: FoundType) {
    const ofVersion = descriptions.find(({version}) => [version].flat().includes(written.typeVersion))
    this.description = ofVersion ?? (descriptions[0] as NodeDescription)
    this.classType = classType
    this.isApproval = use === 'approval'
    this.subject = {version: written.typeVersion, features: this.description.features, isTool: use !== 'itself'}
    const given = this.isApproval
      ? {message: APPROVAL_MESSAGE, ...written.parameters, ...askingForApproval(this.description)}
      : written.parameters
    this.node = {...written, parameters: this.complete(given)}
  }

  get parameters(): CompiledParameters {
    this.compiled ??= compileParameters(this.node.parameters)
    return this.compiled
  }

  complete(parameters: JsonObject): JsonObject {
    const added = ADDED.flatMap((name) => (parameters[name] === undefined ? [] : [[name, parameters[name]]]))
    return {...Object.fromEntries(added), ...withDefaults(this.description.properties, parameters, this.subject)}
  }

  /** The required parameters that were left empty. */
  issues(): string[] {
    return this.displayed()
      .filter((property) => property.required && isBlank(property, this.node.parameters[property.name]))
      .map(({name, displayName = name}) => `Parameter "${displayName}" is required.`)
  }

  /** The types of the credentials that it names, and that its parameters call for. */
  credentialTypes(): string[] {
    const lookup = lookupIn(this.node.parameters, this.node.parameters)
    return (this.description.credentials ?? []).flatMap((each) =>
      this.node.credentials?.[each.name] && isDisplayed(each, lookup, this.subject) ? each.name : [],
    )
  }

  /** What a model is told that the node does, as a tool. */
  toolDescription(): string {
    const {descriptionType, toolDescription, resource, operation} = this.node.parameters
    if (descriptionType !== 'auto' && typeof toolDescription === 'string' && toolDescription.trim()) {
      if (descriptionType === 'manual' || !(resource || operation)) return toolDescription
    }
    const {defaults, displayName, description = ''} = this.description
    const choices = this.displayed().flatMap((property) => (property.name === 'operation' ? choicesOf(property) : []))
    const action = choices.find(({value}) => value === operation)?.action
    if (!resource || !operation) return description
    return `${action ?? `${operation} ${resource}`} in ${defaults?.name ?? displayName}`
  }

  private displayed(): Property[] {
    const lookup = lookupIn(this.node.parameters, this.node.parameters)
    return this.description.properties.filter((property) => isDisplayed(property, lookup, this.subject))
  }
}

function isBlank({type}: Property, value: Json | undefined): boolean {
  if (type === 'multiOptions') return Array.isArray(value) && value.length === 0
  if (type === 'resourceLocator') return isJsonObject(value) && !value.value && value.value !== 0
  return ['string', 'options', 'dateTime'].includes(type) && value === ''
}
