import fc from 'fast-check'
import {expect, test} from 'vitest'
import {compileTemplate} from '../../src/lib/expressions/template.js'
import {evaluateAll, scopeOf} from './evaluate.js'

const KEYS = ['a', 'b', 'length', 'toString', 'keys']
const text = fc.constantFrom('', ' ', 'a', 'a-b', '12', '1.5', 'É', '$&', '%', 'length', '__proto__')
const scalar = fc.oneof(text, fc.constantFrom(null, true, false, 0, 1, -3, 2.5))
const fields = <T>(value: fc.Arbitrary<T>) => fc.dictionary(fc.constantFrom(...KEYS), value, {noNullPrototype: true})
const data = fields(fc.oneof(scalar, fc.array(scalar, {maxLength: 3}), fields(scalar)))
const oneOf = (list: string) => fc.constantFrom(...list.split(' '))

const {expression} = fc.letrec<{expression: string}>((tie) => {
  const inner = tie('expression')
  const args = fc.array(inner, {maxLength: 2}).map((list) => list.join(', '))
  const shape = (...parts: (string | fc.Arbitrary<string>)[]) =>
    fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''))
  const root = oneOf(
    `$json $input.item.json $input.last().json $('Start').item.json $('Start').first().json $node.Start.json`,
  )
  const dot = oneOf('. ?.')
  const path = shape(root, dot, fc.constantFrom(...KEYS))
  const methods = 'toUpperCase trim slice at split includes indexOf replace padStart toFixed toString join startsWith'
  return {
    expression: fc.oneof(
      {maxDepth: 3},
      fc.oneof(
        path,
        path,
        scalar.map((value) => `(${JSON.stringify(value)})`),
        oneOf('undefined $itemIndex $runIndex'),
      ),
      shape(path, dot, fc.constantFrom(...KEYS), dot, 'a'),
      shape(path, oneOf('[ ?.['), inner, ']'),
      shape(path, dot, oneOf(methods), '(', args, ')'),
      shape('((', inner, ') ', oneOf('+ - * / % ** < >= == != === !== && || ??'), ' (', inner, '))'),
      shape('(', oneOf('! - + typeof'), ' ', inner, ')'),
      shape('(', inner, ' ? ', inner, ' : ', inner, ')'),
      shape(
        oneOf('Number String Boolean parseInt isNaN Math.max Math.round Array.isArray JSON.stringify'),
        '(',
        args,
        ')',
      ),
      shape('`x$', '{', inner, ' }y`'),
      shape('[', args, ']'),
      shape('({a: ', inner, ' })'),
    ),
  }
})

function outcome(read: () => unknown) {
  try {
    const value = read()
    // Nested values and the sign of zero reach a node's output only as JSON.
    return typeof value === 'object' ? JSON.stringify(value) : value === 0 ? 0 : {value}
  } catch (error) {
    return {error: (error as Error).message}
  }
}

test('closures give what the sandbox gives', async () => {
  let inProcess = 0
  const template = fc.tuple(expression, fc.boolean()).map(([code, inText]) => `=${inText ? 'x' : ''}{{ ${code} }}`)
  const property = fc.asyncProperty(template, data, async (source, json) => {
    const [compiled, scope] = [compileTemplate(source), scopeOf(json)]
    const here = evaluateAll([compiled], scope)
    if (here instanceof Promise) return void (await here)
    if (compiled.error) return
    inProcess++
    const there = await evaluateAll([{...compiled, closure: undefined}], scope)
    expect(outcome(() => here.get(0, 0))).toEqual(outcome(() => there.get(0, 0)))
  })
  await fc.assert(property, {seed: 1, numRuns: 2000})
  expect(inProcess).toBeGreaterThan(1000)
})

test.each([
  '={{ $json.n * 2 }}',
  '={{ $json.name.toUpperCase() }} #{{ $json.n }}',
  "={{ Number($json.name.split('-')[1]) + $('Start').item.json.n }}",
  '={{ $json.missing.deeper }}',
])('%s needs no sandbox', (source) => {
  expect(evaluateAll([compileTemplate(source)], scopeOf({n: 1, name: 'a-2'}))).not.toBeInstanceOf(Promise)
})

test('a call that could make a huge value goes to the sandbox', async () => {
  const evaluated = evaluateAll([compileTemplate("={{ 'a'.padEnd($json.n).length }}")], scopeOf({n: 5000}))
  expect(evaluated).toBeInstanceOf(Promise)
  expect((await evaluated).get(0, 0)).toBe(5000)
})
