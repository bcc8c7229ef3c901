import {z} from 'zod'
import type {WorkflowNode} from '../../workflow/definition.js'

/** The schema of a parameter that an export may leave out. */
export type Defaulted<T> = z.ZodDefault<z.ZodType<T>>

/** A switch. An expression may give it any value, which counts as it would in an `if`. */
export const flag = (fallback: boolean): Defaulted<boolean> => z.coerce.boolean().default(fallback)

/** Text. An expression may give it a number, or null for none. */
export const text = (fallback = ''): Defaulted<string> =>
  z.preprocess((value) => (typeof value === 'object' ? (value ?? '') : String(value)), z.string()).default(fallback)

/** Whatever an expression gives, `undefined` included. */
export const anything = (fallback: unknown = ''): Defaulted<unknown> => z.unknown().default(fallback)

/** Names separated by commas, or a list of names from an expression. */
export const names = (): Defaulted<string[]> =>
  z
    .union([z.array(z.string()), z.string().transform((list) => list.split(',').flatMap((name) => name.trim() || []))])
    .default([])

/** A list of like entries, such as one group of a `fixedCollection`. */
export const listOf = <Shape extends z.ZodRawShape>(shape: Shape): Defaulted<z.output<z.ZodObject<Shape>>[]> =>
  z.array(z.object(shape)).default([])

/** For a node's `issues`: those of these parameters that were left empty. */
export function missing({parameters}: WorkflowNode, ...required: string[]): string[] {
  return required.filter((name) => (parameters[name] ?? '') === '').map((name) => `the parameter '${name}' is empty`)
}
