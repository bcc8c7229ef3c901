import {readFileSync} from 'node:fs'
import fc from 'fast-check'
import {expect, test} from 'vitest'
import {createRunExecutionData} from '../../src/lib/engine/run-object.js'
import {RunEncoder} from '../../src/lib/store/run-codec.js'
import {assign, condition, execute, itemsOf, node, workflow} from '../helpers/workflows.js'

const loop = workflow(
  [
    node('Loop', 'splitInBatches@3'),
    node('constructor', 'set@3.4', assign({twice: ['number', '={{ $json.n * 2 }}']})),
    node('Join', 'merge@3'),
  ],
  ['Start > Loop', 'Loop:1 > constructor > Loop', 'Loop > Join', 'Start > 1:Join'],
)

/** Runs the loop with a save after every node. Gives each save, with all that was stored by then. */
async function savesOf(rounds: number) {
  const run = createRunExecutionData({node: 'Start', items: [Array.from({length: rounds}, (_, n) => ({json: {n}}))]})
  const encoder = new RunEncoder(run)
  const saves = []
  const nodeFinished = () => void saves.push({...encoder.append(), whole: rounds < 10 && JSON.stringify(run)})
  const result = await execute(loop, {run, host: {nodeFinished}})
  expect(result.status).toBe('success')
  const decode = (index: number) =>
    RunEncoder.decode(
      saves[index].state,
      saves.slice(0, index + 1).flatMap(({segment}) => segment ?? []),
    ).run
  return {saves, result, decode}
}

test('every save loads as the run object that it was made from', async () => {
  const {saves, decode} = await savesOf(4)
  expect(saves.length).toBeGreaterThan(8)
  for (const [index, {whole}] of saves.entries()) {
    expect(JSON.parse(JSON.stringify(decode(index)))).toEqual(JSON.parse(whole))
  }
})

test('a run that is continued from any save ends as the uninterrupted one did', async () => {
  const {saves, result, decode} = await savesOf(4)
  for (const index of saves.keys()) {
    const continued = await execute(loop, {run: decode(index)})
    expect([continued.order, continued.items('Join')]).toEqual([result.order, result.items('Join')])
  }
})

test('the bytes that a loop writes grow in step with its rounds', async () => {
  const bytesOf = async (rounds: number) =>
    (await savesOf(rounds)).saves.reduce((sum, {state, segment = ''}) => sum + state.length + segment.length, 0)
  expect((await bytesOf(500)) / (await bytesOf(50))).toBeLessThan(11)
})

const asJson = (value: unknown) => JSON.parse(JSON.stringify(value))

test.each(['v1', 'v0'])(
  'a stack that grows with a loop is stored once, and loads at every save: order %s',
  async (order) => {
    const branching = workflow(
      [node('Loop', 'splitInBatches@3'), node('Body', 'noOp'), {...node('Side', 'noOp'), position: [0, 900]}],
      ['Start > Loop', 'Loop:1 > Body > Loop', 'Body > Side'],
    )
    branching.settings = {executionOrder: order}
    const bytesOf = async (rounds: number, check: boolean) => {
      const run = createRunExecutionData({
        node: 'Start',
        items: [Array.from({length: rounds}, (_, n) => ({json: {n}}))],
      })
      const segments = []
      const encoder = new RunEncoder(run)
      let [bytes, longest] = [0, 0]
      const nodeFinished = () => {
        const {state, segment} = encoder.append()
        if (segment) segments.push(segment)
        bytes += state.length + (segment?.length ?? 0)
        longest = Math.max(longest, run.executionData.nodeExecutionStack.length)
        if (!check) return
        const loaded = RunEncoder.decode(state, segments)
        expect(asJson(loaded.run)).toEqual(asJson(run))
        expect(loaded.encoder.append()).toMatchObject({state, segment: undefined})
        expect(asJson(RunEncoder.decode(encoder.inline().state, segments).run)).toEqual(asJson(run))
      }
      expect((await execute(branching, {run, host: {nodeFinished}})).status).toBe('success')
      if (order === 'v1') expect(longest).toBeGreaterThanOrEqual(rounds)
      return bytes
    }
    await bytesOf(14, true)
    expect((await bytesOf(500, false)) / (await bytesOf(50, false))).toBeLessThan(12)
  },
)

test('a stack loads as it was, however entries come and go', () => {
  const move = fc.tuple(fc.constantFrom('unshift', 'push', 'shift', 'save', 'reload'), fc.integer({min: 1, max: 12}))
  const property = fc.property(fc.array(move, {maxLength: 20, size: 'max'}), (moves) => {
    let run = createRunExecutionData({node: 'Start', items: []})
    let encoder = new RunEncoder(run)
    const segments = []
    let made = 0
    for (const [kind, count] of [...moves, ['save']]) {
      const stack = run.executionData.nodeExecutionStack
      if (kind === 'shift') stack.splice(0, count)
      else if (kind === 'push' || kind === 'unshift')
        for (let n = 0; n < count; n++) stack[kind]({node: `${made++}`, data: {main: [itemsOf({n})]}, source: null})
      else {
        const {state, segment} = encoder.append()
        if (segment) segments.push(segment)
        const loaded = RunEncoder.decode(state, segments)
        expect(asJson(loaded.run)).toEqual(asJson(run))
        if (kind === 'reload') ({run, encoder} = loaded)
      }
    }
  })
  fc.assert(property, {seed: 1, numRuns: 100})
})

test('items that share large values load as they were, and each value is stored once in a row of them', () => {
  const text = 'needle '.repeat(50)
  const list = Array.from({length: 80}, (_, n) => n)
  const part = fc.constantFrom(text, `${text}!`, list, {text}, [text, 1], null, 1, 'short', new Date(0))
  const key = fc.constantFrom('a', 'b', '0', '__proto__', 'length')
  const fields = (value) => fc.array(fc.tuple(key, value), {maxLength: 3}).map(Object.fromEntries)
  const json = fields(fc.oneof(part, fields(part), fc.array(part, {maxLength: 2})))
  const binary = fc.constantFrom(undefined, undefined, {file: {data: text, mimeType: 'a/b'}})
  const items = fc.array(fc.record({json, binary, pairedItem: fc.constantFrom({item: 0}, undefined)}), {maxLength: 3})
  const nodeRun = fc.record({
    main: fc.array(fc.option(items), {maxLength: 2}),
    executionStatus: fc.constantFrom('success', 'success', 'error'),
    isSaved: fc.boolean(),
  })
  const stored = (runs) => {
    const run = createRunExecutionData({node: 'Start', items: []})
    const encoder = new RunEncoder(run)
    const segments = []
    for (const [executionIndex, {main, executionStatus, isSaved}] of runs.entries()) {
      run.resultData.runData.A ??= []
      run.resultData.runData.A.push({
        startTime: 5,
        executionTime: 1,
        executionIndex,
        executionStatus,
        source: [],
        data: {main},
      })
      if (isSaved) segments.push(encoder.append().segment)
    }
    const {state} = encoder.inline()
    const sorted = (each) =>
      each.resultData.runData.A?.map(({data}) =>
        data.main.map((list) => list?.map(({json, binary}) => JSON.stringify([json, binary]))),
      )
    expect(sorted(RunEncoder.decode(state, segments).run)).toEqual(sorted(run))
    return [state, ...segments].join()
  }
  fc.assert(
    fc.property(fc.array(nodeRun, {maxLength: 4}), (runs) => void stored(runs)),
    {seed: 1, numRuns: 500},
  )

  const round = (isSaved) => ({
    main: [[], [1, 2, 3].map((n) => ({json: {n, messages: [{content: text}]}, pairedItem: {item: 0}}))],
    executionStatus: 'success',
    isSaved,
  })
  expect(stored([true, true, false, false].map(round)).split(text)).toHaveLength(2)
})

test('any items load as they were, whatever they share with their input', () => {
  const json = fc.oneof(
    {weight: 9, arbitrary: fc.dictionary(fc.string(), fc.nat(), {maxKeys: 2})},
    fc.jsonValue({maxDepth: 1}),
    fc.constant(undefined),
  )
  const index = fc.integer({min: -1, max: 3})
  const pairedItem = fc.oneof(
    {weight: 5, arbitrary: fc.record({item: index})},
    fc.record({item: index, input: index}),
    fc.array(fc.record({item: index})),
    fc.constantFrom(undefined, null, 1, {item: '1'}, {item: 0.5}),
  )
  const binary = fc.constantFrom(undefined, undefined, {data: {data: 'AA==', mimeType: 'a/b'}}, {})
  const others = fc.constantFrom({}, {}, {}, {error: {message: 'no'}}, {index: 3})
  const item = fc.record({json, binary, pairedItem, others, sharesWith: index})
  const property = fc.property(fc.array(fc.array(item, {maxLength: 4})), fc.nat(3), (lists, savedUpTo) => {
    const run = createRunExecutionData({node: 'Start', items: []})
    const encoder = new RunEncoder(run)
    const segments = []
    let input = []
    for (const [at, list] of lists.entries()) {
      input = list.map(({sharesWith, others, json, ...rest}) => ({
        json: input[sharesWith]?.json ?? json,
        ...rest,
        ...others,
      }))
      const source = at ? [{previousNode: `${at - 1}`, previousNodeOutput: 0, previousNodeRun: 0}] : []
      const times = {startTime: 5, executionTime: 1, executionIndex: at}
      run.resultData.runData[at] = [{...times, executionStatus: 'success', source, data: {main: [input, null]}}]
      if (at < savedUpTo) segments.push(encoder.append().segment)
    }
    expect(asJson(RunEncoder.decode(encoder.inline().state, segments).run)).toEqual(asJson(run))
  })
  fc.assert(property, {seed: 1, numRuns: 500})
})

test.each(['inline', 'append'])('an item that nodes pass on is stored once, by %s', async (manner) => {
  const passing = workflow(
    [node('Keep', 'filter@2.2', {conditions: condition('={{ $json.n }}', 'number.gt', 0)}), node('Next', 'noOp')],
    ['Start > Keep > Next'],
  )
  const file = {data: 'Y29udGVudA==', mimeType: 'text/plain'}
  const items = [{json: {n: 0}}, {json: {n: 1, text: 'needle'}, binary: {file}}]
  const run = createRunExecutionData({node: 'Start', items: [items]})
  const encoder = new RunEncoder(run)
  const segments = []
  const nodeFinished = () => void (manner === 'append' && segments.push(encoder.append().segment))
  const result = await execute(passing, {run, host: {nodeFinished}})
  expect(result.items('Next')).toMatchObject([items[1]])

  const {state} = encoder.inline()
  expect([state, ...segments].join().match(/needle|Y29udGVudA/g)).toHaveLength(2)
  expect(asJson(RunEncoder.decode(state, segments).run)).toEqual(asJson(run))
})

test.each(['input1', 'input2'])(
  'a mix that prefers %s loads as it ran, wherever the saves fall',
  async (preferWhenMix) => {
    const match = {mergeByFields: {values: [{field1: 'id', field2: 'id'}]}}
    const mixing = workflow(
      [
        node('Pass', 'noOp'),
        node('Other', 'set@3.4', assign({id: ['number', 1], colour: 'blue', size: 'S'})),
        node('Compare', 'compareDatasets@2.3', {...match, resolve: 'mix', exceptWhenMix: 'colour', preferWhenMix}),
        node(
          'Look',
          'set@3.4',
          assign({seen: "={{ $('Start').first().json.colour }} {{ $('Other').first().json.colour }}"}),
        ),
      ],
      ['Start > Pass > Compare:2 > Look', 'Start > Other > 1:Compare'],
    )
    for (let saved = 0; saved < 2 ** 4; saved++) {
      const run = createRunExecutionData({node: 'Start', items: [itemsOf({id: 1, colour: 'red'})]})
      const encoder = new RunEncoder(run)
      const segments = []
      const saves = []
      const nodeFinished = (_, {executionIndex} = {}) => {
        if (saved & (1 << executionIndex)) segments.push(encoder.append().segment)
        saves.push([encoder.inline().state, [...segments]])
      }
      const result = await execute(mixing, {run, host: {nodeFinished}})
      expect(result.json('Look')).toEqual([{seen: preferWhenMix === 'input1' ? 'blue blue' : 'red red'}])
      expect(asJson(RunEncoder.decode(...saves.at(-1)).run)).toEqual(asJson(run))
      for (const save of saves) {
        expect((await execute(mixing, {run: RunEncoder.decode(...save).run})).json('Look')).toEqual(result.json('Look'))
      }
    }
  },
)

test('a loop that was saved with every field spelled out goes on, and its new runs refer to the old', async () => {
  const {state, segments} = JSON.parse(readFileSync(new URL('fixtures/spelled-out-loop.json', import.meta.url), 'utf8'))
  const {run, encoder} = RunEncoder.decode(state, segments)
  const continued = await execute(loop, {run})
  const {result} = await savesOf(2)
  expect([continued.order, continued.items('Join')]).toEqual([result.order, result.items('Join')])
  expect(asJson(RunEncoder.decode(encoder.inline().state, segments).run)).toEqual(asJson(run))
})

test('an error item that is masked after its source was saved loads masked', async () => {
  const run = createRunExecutionData({node: 'Start', items: [itemsOf({error: 'secret'})]})
  const encoder = new RunEncoder(run)
  const segments = []
  const nodeFinished = ({node: {name}}, {data}) => {
    if (name === 'Next') data.main[0][0].json.error = 'masked'
    segments.push(encoder.append().segment)
  }
  await execute(workflow([node('Next', 'noOp')], ['Start > Next']), {run, host: {nodeFinished}})
  const {runData} = RunEncoder.decode(encoder.inline().state, segments).run.resultData
  expect(runData.Next[0].data.main[0][0].json).toEqual({error: 'masked'})
})

test('a run is saved whole while it is short, and in segments from then on', async () => {
  const run = createRunExecutionData({node: 'Start', items: [itemsOf(...Array.from({length: 40}, (_, n) => ({n})))]})
  const encoder = new RunEncoder(run)
  const [segments, lengths] = [[], []]
  const nodeFinished = () => {
    const {state, segment} = encoder.next()
    if (segment) segments.push(segment)
    lengths.push([segments.length, state.length])
    expect(asJson(RunEncoder.decode(state, segments).run)).toEqual(asJson(run))
  }
  await execute(loop, {run, host: {nodeFinished}})
  expect([lengths[1][0], lengths.at(-1)[0] > 1]).toEqual([0, true])
  expect(Math.max(...lengths.map(([, length]) => length))).toBeLessThan(3000)
})

test('a run object of a later format is refused by name', () => {
  expect(() => RunEncoder.decode('{"version":4}', [])).toThrow('format 4, by a newer baton')
})

test('the rounds that wait at a Merge are stored once, and load at every save', async () => {
  const feeding = workflow(
    [
      node('Join', 'merge@3', {numberInputs: 3}),
      node('Loop', 'splitInBatches@3'),
      node('Body', 'noOp'),
      node('Second', 'splitInBatches@3'),
    ],
    [
      'Start > Loop',
      'Loop:1 > Body > Loop',
      'Body > Join',
      'Loop > Second:1 > Second',
      'Second:1 > 1:Join',
      'Second > 2:Join',
    ],
  )
  const bytesOf = async (rounds: number, check: boolean) => {
    const run = createRunExecutionData({node: 'Start', items: [Array.from({length: rounds}, (_, n) => ({json: {n}}))]})
    const encoder = new RunEncoder(run)
    const [segments, saves] = [[], []]
    let [bytes, most] = [0, 0]
    const nodeFinished = () => {
      const {state, segment} = encoder.append()
      if (segment) segments.push(segment)
      bytes += state.length + (segment?.length ?? 0)
      most = Math.max(most, Object.keys(run.executionData.waitingExecution.Join ?? {}).length)
      if (!check) return
      const loaded = RunEncoder.decode(state, segments)
      expect(asJson(loaded.run)).toEqual(asJson(run))
      expect(loaded.encoder.append()).toMatchObject({state, segment: undefined})
      expect(asJson(RunEncoder.decode(encoder.inline().state, segments).run)).toEqual(asJson(run))
      saves.push(loaded.run)
    }
    const result = await execute(feeding, {run, host: {nodeFinished}})
    expect([result.status, most]).toEqual(['success', rounds])
    for (const saved of saves) expect((await execute(feeding, {run: saved})).order).toEqual(result.order)
    return bytes
  }
  await bytesOf(12, true)
  expect((await bytesOf(300, false)) / (await bytesOf(30, false))).toBeLessThan(13)
})

test('a large value that failed items share is stored once', () => {
  const html = 'needle'.padEnd(1000)
  const run = createRunExecutionData({node: 'Start', items: []})
  const items = [0, 1, 2].map((item) => ({json: {html, error: 'Refused'}, pairedItem: {item}}))
  const times = {startTime: 5, executionTime: 1, executionIndex: 0}
  run.resultData.runData.Send = [{...times, executionStatus: 'success', source: [], data: {main: [[], items]}}]
  const {state} = new RunEncoder(run).inline()
  expect(state.match(/needle/g)).toHaveLength(1)
  expect(asJson(RunEncoder.decode(state, []).run)).toEqual(asJson(run))
})
