import {z} from 'zod'
import type {NodeType} from '../../engine/node-type.js'
import {defineNode, defineVersions} from '../define-node.js'
import {routeItems} from './route.js'
import {conditionsHold, typedConditions} from './typed.js'
import {comparisonsHold, untypedConditions} from './untyped.js'

const [PASSED, FAILED] = [0, 1]

interface TwoWayNode {
  readonly type: string
  /** Both lists are always recorded. This many count as outputs, and an error output comes after them. */
  readonly outputs: number
  /** The parameter with which version 1 joins its conditions, and its value for "any of them". */
  readonly combinator: {readonly name: string; readonly any: string}
}

/** If and Filter: the items for which the conditions hold go one way, and the rest the other. */
export function defineTwoWayNode({type, outputs, combinator}: TwoWayNode): NodeType {
  const untyped = defineNode({
    type,
    versions: [1],
    isBrief: true,
    ports: () => ({outputs}),
    translate: ({parameters}) => ({conditions: parameters.conditions, combinator: parameters[combinator.name]}),
    parameters: z.object({conditions: untypedConditions, combinator: z.string().optional()}),
    run: (context) =>
      routeItems(context, {
        outputs: 2,
        choose: (parameters, patterns) =>
          comparisonsHold(parameters.conditions, parameters.combinator !== combinator.any, patterns) ? PASSED : FAILED,
      }),
  })

  const typed = defineNode({
    type,
    versions: [2, 2.1, 2.2, 2.3],
    ports: () => ({outputs}),
    parameters: z.object({conditions: typedConditions}),
    run(context) {
      const {timezone} = context.scope.execution
      return routeItems(context, {
        outputs: 2,
        choose: ({conditions}, patterns, itemIndex) =>
          conditionsHold(conditions, {patterns, timezone, itemIndex}) ? PASSED : FAILED,
        onFailure: (lists, item) => lists[FAILED]?.push(item),
      })
    },
  })

  return defineVersions(untyped, typed)
}
