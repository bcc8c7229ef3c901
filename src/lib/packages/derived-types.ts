// No package holds the types of tools and of approvals: each stands for a node whose name lacks their ending.
import type {JsonObject} from '../support/json.js'
import {choicesOf, type NodeDescription} from './description.js'

/** What a workflow uses a package's class as. */
export type Use = 'itself' | 'tool' | 'approval'

export interface FoundType {
  /** The type of the class that runs. */
  readonly classType: string
  readonly use: Use
  /** One for each class that the node has. */
  readonly descriptions: readonly NodeDescription[]
}

const ASKING = 'sendAndWait'

export function findType(type: string, descriptionsOf: (type: string) => NodeDescription[]): FoundType | undefined {
  const as = (use: Use, ending: string, fits: (description: NodeDescription) => unknown): FoundType | undefined => {
    const classType = type.slice(0, type.length - ending.length)
    const descriptions = type.endsWith(ending) ? descriptionsOf(classType).filter(fits) : []
    return descriptions.length > 0 ? {classType, use, descriptions} : undefined
  }
  return (
    as('itself', '', () => true) ??
    as('tool', 'Tool', ({usableAsTool}) => usableAsTool) ??
    as('approval', 'HitlTool', askingForApproval)
  )
}

/** The parameters that make a node ask a person for approval, if it can. */
export function askingForApproval({properties}: NodeDescription): JsonObject | undefined {
  const operations = properties.find(
    (property) => property.name === 'operation' && choicesOf(property).some(({value}) => value === ASKING),
  )
  const resource = operations?.displayOptions?.show?.resource?.[0] as string | undefined
  return operations && {operation: ASKING, responseType: 'approval', ...(resource && {resource})}
}
