import {expect, test} from 'vitest'
import {withDefaults} from '../../src/lib/packages/defaults.js'

const field = (name: string, fallback: unknown, displayOptions?: object, more?: object) => ({
  name,
  type: 'string',
  default: fallback,
  displayOptions,
  ...more,
})
const fill = (properties: object[], given: object, version = 1) => withDefaults(properties, given, {version})

test('of several parameters with one name, the displayed one gives the default that others depend on', () => {
  const properties = [
    field('id', 'x', {show: {operation: ['get']}}),
    field('operation', 'send', {show: {resource: ['message']}}),
    field('operation', 'get', {show: {resource: ['user']}}),
    field('resource', 'message'),
  ]
  expect(fill(properties, {id: 'left over'})).toEqual({resource: 'message', operation: 'send'})
  expect(fill(properties, {resource: 'user'})).toEqual({resource: 'user', operation: 'get', id: 'x'})
})

test('rules may ask about the version, hide, and reach the top from within a list', () => {
  const values = [
    field('new', 1, {show: {'@version': [{_cnd: {gte: 2}}]}}),
    field('rich', 2, {hide: {'/plain': [true]}}),
  ]
  const list = field('list', {}, undefined, {type: 'fixedCollection', options: [{name: 'entry', values}]})
  const properties = [field('plain', false), list]
  expect(fill(properties, {list: {entry: [{}]}}).list).toEqual({entry: [{rich: 2}]})
  expect(fill(properties, {plain: true, list: {entry: [{}]}}, 2).list).toEqual({entry: [{new: 1}]})
})

test('what an expression decides on is displayed', () => {
  expect(fill([field('mode', 'a'), field('extra', 1, {show: {mode: ['b']}})], {mode: '={{ $json.m }}'})).toHaveProperty(
    'extra',
    1,
  )
})

test('a collection holds only what was added, and a fixed one is an object even if its default is a list', () => {
  const options = field('options', {}, undefined, {type: 'collection', options: [field('a', 1), field('b', 2)]})
  const embeds = field('embeds', [], undefined, {type: 'fixedCollection'})
  expect(fill([options, embeds], {options: {a: 0, unknown: 1}})).toStrictEqual({options: {a: 0}, embeds: {}})
})
