import type {ZodType} from 'zod'
import type {NodeType} from '../engine/node-type.js'

export interface NodeDefinition<P> extends Omit<NodeType<P>, 'schema'> {
  /**
   * Exports omit a value that is left at its default, so the defaults here must equal n8n's. Nested objects take
   * `.prefault({})`, which fills in their own defaults. Constant parts are checked once for a workflow version; a
   * transform or refinement over a part that holds an expression runs for each item.
   */
  readonly parameters?: ZodType<P> | ((version: number) => ZodType<P>)
}

/** Declares a node type, and infers the type of its parameters from their schema. */
export function defineNode<P>({parameters, ...type}: NodeDefinition<P>): NodeType<P> {
  if (!parameters) return type
  if (typeof parameters !== 'function') return {...type, schema: () => parameters}
  const schemas = new Map<number, ZodType<P>>()
  return {
    ...type,
    schema(version) {
      const schema = schemas.get(version) ?? parameters(version)
      schemas.set(version, schema)
      return schema
    },
  }
}

/**
 * One node type out of several, each for some versions, where those have little in common but their name. What is not
 * combined here, such as `isBrief`, is the first one's and holds for all.
 */
export function defineVersions(...variants: [NodeType, ...NodeType[]]): NodeType {
  const [first] = variants
  const variantOf = (version: number): NodeType => variants.find(({versions}) => versions.includes(version)) ?? first
  return {
    ...first,
    versions: variants.flatMap(({versions}) => versions),
    verbatim: variants.flatMap(({verbatim}) => verbatim ?? []),
    readsParametersOnce: variants.every(({readsParametersOnce}) => readsParametersOnce),
    translate: (node) => variantOf(node.typeVersion).translate?.(node) ?? node.parameters,
    schema: (version) => variantOf(version).schema?.(version),
    ports: (node) => variantOf(node.typeVersion).ports?.(node) ?? {},
    issues: (node) => variantOf(node.typeVersion).issues?.(node) ?? [],
    unsupported: (node) => variantOf(node.typeVersion).unsupported?.(node) ?? [],
    rehearse:
      first.rehearse && ((parameters, item, node) => variantOf(node.typeVersion).rehearse?.(parameters, item, node)),
    run: (context) => variantOf(context.node.typeVersion).run(context),
  }
}
