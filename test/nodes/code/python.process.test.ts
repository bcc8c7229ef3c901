import {expect, test} from 'vitest'
import {assign, execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

const EACH = {mode: 'runOnceForEachItem'}

async function python(language: string, pythonCode: string, more = {}, {host = {}, settings = {}} = {}) {
  const code = node('Code', 'code@2', {language, pythonCode, ...more}, settings)
  const definition = workflow(
    [node('Twice', 'set@3.4', assign({n: ['number', '={{ $json.n * 2 }}']})), code],
    ['Start > Twice > Code'],
  )
  const {json, items, error} = await execute(definition, {items: itemsOf({n: 1, items: 'a'}, {n: 2, items: 'b'}), host})
  return error ?? Object.assign(json('Code'), {origins: items('Code').map(({pairedItem}) => pairedItem?.item)})
}
const rows = async (...given: Parameters<typeof python>) => [...(await python(...given))]

test('native Python sees plain items, with the standard library', async () => {
  const all =
    'import re, datetime\nreturn [{"sum": sum(i["json"]["n"] for i in _items), "day": datetime.date(2031, 1, 2), "nan": float("nan")}]'
  expect(await rows('pythonNative', all)).toEqual([{sum: 6, day: '2031-01-02', nan: null}])
  expect(await rows('pythonNative', '_item["json"]["é"] = "東"\nreturn _item', EACH)).toEqual([
    {n: 2, é: '東'},
    {n: 4, é: '東'},
  ])
  expect((await python('pythonNative', 'return _items[::-1]')).origins).toEqual([1, 0])
})

test('the older Python has fields as attributes, other nodes and static data', async () => {
  const all = 'for item in _input.all():\n  item.json.first = _("Start").first().json.to_py()["items"]\nreturn items'
  expect(await rows('python', all)).toEqual([
    {n: 2, first: 'a'},
    {n: 4, first: 'a'},
  ])
  const each = 'return {"was": _("Start").item.json.items, "now": _json.n, "at": _itemIndex, "run": _execution.id}'
  expect(await rows('python', each, EACH)).toEqual([
    {was: 'a', now: 2, at: 0, run: '1'},
    {was: 'b', now: 4, at: 1, run: '1'},
  ])
  const kept = {global: {count: 1}}
  await python(
    'python',
    '_getWorkflowStaticData("global").count += 1\nreturn []',
    {},
    {host: {staticData: async () => kept}},
  )
  expect(kept).toEqual({global: {count: 2}})
})

test.each([
  [
    'x = 1\nimport numpy.linalg',
    "ModuleNotFoundError: No module named 'numpy'. Only Python's standard library is available [line 2]",
  ],
  ['import js', "No module named 'js'"],
  ['x = 1\nif x\n  pass', "SyntaxError: expected ':' [line 2]"],
  ['raise SystemExit(3)', 'SystemExit: 3 [line 1]'],
  ['return [{"a": b"x"}]', 'cannot hold a value of the type bytes'],
  ['return open("/etc/passwd").read()', 'FileNotFoundError'],
])('%j fails with its cause', async (source, message) => {
  expect((await python('pythonNative', source)).message).toContain(message)
})

test('an item that fails can become an error item', async () => {
  const settings = {onError: 'continueRegularOutput'}
  expect(await rows('pythonNative', 'return {"q": 4 // (_item["json"]["n"] - 2)}', EACH, {settings})).toEqual([
    {error: expect.stringContaining('ZeroDivisionError')},
    {q: 2},
  ])
})

test('code leaves neither names nor changes to modules for the next', async () => {
  await python('pythonNative', 'import math\nglobal left\nleft = math.pi = math.mine = 3\nreturn []')
  const look = 'import math\nreturn {"pi": round(math.pi, 2), "left": "left" in globals() or hasattr(math, "mine")}'
  expect(await rows('pythonNative', look)).toEqual([{pi: 3.14, left: false}])
})

test('an endless loop ends with its execution', async () => {
  const stop = new AbortController()
  await python('pythonNative', 'return []')
  const looping = python('pythonNative', 'while True: pass', {}, {host: {signal: stop.signal}})
  setTimeout(() => stop.abort(), 100)
  expect((await looping).message).toMatch(/stopped|aborted/)
})
