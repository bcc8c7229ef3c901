import type {NodeCall} from '../node-call.js'

/** A module of the node's package, or one that it depends on, which must have these exports. */
export function libraryOf<Library>(call: NodeCall, specifier: string, ...names: (keyof Library & string)[]): Library {
  const library = call.loader.dependency<Library>(call.facts.type, specifier)
  if (library && names.every((name) => library[name])) return library
  throw call.failure(
    `This version of its package does not work with baton, which needs ${names.join(', ')} of ${specifier}`,
  )
}
