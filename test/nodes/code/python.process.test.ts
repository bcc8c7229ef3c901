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

test('a field that is named like a method of dicts hides no method', async () => {
  const code = `import copy, json
order = copy.deepcopy(_("Start").first().json)
order.keys = [1]
order.keys.append(2)
return {"text": json.dumps(order), "names": [name for name, value in order.items()], "field": order.items, **order}`
  const text = '{"n": 1, "items": "a", "keys": [1, 2]}'
  expect(await rows('python', code)).toEqual([{text, names: ['n', 'items', 'keys'], field: 'a', ...JSON.parse(text)}])
})

test("code can assign to the names that it is given, and share names with its functions in either of Python's ways", async () => {
  const code = `items = [item for item in items if item.json.n > 2]
calls = total = 0
def count(item):
  global calls
  nonlocal total
  calls, total = calls + 1, total + item.json.n
count(items[0])
return {"calls": calls, "total": total}`
  expect(await rows('python', code)).toEqual([{calls: 1, total: 4}])
})

test("a date can name a field, and a dict's keys are a list", async () => {
  const code = 'import datetime\nreturn {datetime.date(2031, 1, 2): {"a": 1}.keys()}'
  expect(await rows('pythonNative', code)).toEqual([{'2031-01-02': ['a']}])
  expect((await python('pythonNative', 'return {(1, 2): 3}')).message).toContain('cannot be of the type tuple')
})

test('code leaves no files, variables, seed or precision for the next', async () => {
  const head = 'import decimal, os, random\n'
  const leave = `for path in ("note", "/tmp/note"): open(path, "w").close()
os.environ["NOTE"] = "x"
decimal.getcontext().prec = 2
random.seed(1)
return []`
  const look = `left = [os.path.exists("note"), os.path.exists("/tmp/note"), "NOTE" in os.environ, random.random() == random.Random(1).random()]
return {"left": left, "share": decimal.Decimal(1001) / 2}`
  expect(await rows('pythonNative', head + leave)).toEqual([])
  expect(await rows('pythonNative', head + look)).toEqual([{left: [false, false, false, false], share: 500.5}])
})

test('code can await, and a task that it leaves behind does not hold up the next', async () => {
  const code = `import asyncio
async def twice(n): return await asyncio.sleep(0.001, 2 * n)
async def forever():
  while True: pass
both = await asyncio.gather(twice(1), twice(2))
asyncio.get_running_loop().call_later(0.001, lambda: asyncio.ensure_future(forever()))
return {"both": both}`
  for (const _ of [1, 2]) expect(await rows('pythonNative', code)).toEqual([{both: [2, 4]}])
  expect((await python('pythonNative', 'import asyncio\nawait asyncio.Event().wait()')).message).toContain(
    'nothing here can finish',
  )
})
