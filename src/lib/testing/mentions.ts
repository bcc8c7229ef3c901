import {stringsIn} from '../support/json.js'
import {credentialNameOf, type WorkflowDefinition} from '../workflow/definition.js'

export interface Mentions {
  readonly names: readonly string[]
  /** Whether the workflow may also use names that it makes up as it runs. */
  readonly isOpen: boolean
}

export type Mentioning = (workflow: WorkflowDefinition) => Mentions

/** Finds `$root.NAME` and `$root['NAME']`, and Python's `_root`. */
function readFrom(root: string): Mentioning {
  const use = new RegExp(`(?:\\$|\\b_)${root}\\b(?:\\??\\.(\\w+)|\\[\\s*["'](\\w+)["']\\s*\\])?`, 'g')
  const known = new WeakMap<WorkflowDefinition, Mentions>()
  return (workflow) => {
    let mentions = known.get(workflow)
    if (!mentions) {
      const texts = workflow.nodes.flatMap(({parameters}) => stringsIn(parameters))
      const names = texts.flatMap((text) => [...text.matchAll(use)].map(([, dotted, quoted]) => dotted ?? quoted))
      mentions = {names: names.filter((name) => name !== undefined), isOpen: names.includes(undefined)}
      known.set(workflow, mentions)
    }
    return mentions
  }
}

export const variablesIn = readFrom('vars')
export const environmentIn = readFrom('env')

export const credentialsIn: Mentioning = ({nodes}) => ({
  names: nodes.flatMap((node) => Object.keys(node.credentials ?? {}).map((type) => credentialNameOf(node, type))),
  isOpen: false,
})
