import {randomUUID} from 'node:crypto'
import {expect, test} from 'vitest'
import {localStage} from '../../helpers/in-process.js'

const {instance} = await localStage()

async function rowsOf(counts: number[]) {
  const {id} = await instance.must('POST', '/data-tables', {
    name: randomUUID(),
    columns: [{name: 'count', type: 'number'}],
  })
  await instance.must('POST', `/data-tables/${id}/rows`, {data: counts.map((count) => ({count}))})
  return `/data-tables/${id}/rows`
}

const filter = (columnName: string, value: unknown) =>
  encodeURIComponent(JSON.stringify({filters: [{columnName, value}]}))

test('deleting the rows of one page skips none of the next', async () => {
  const rows = await rowsOf([1, 1, 2, 3])
  const {nextCursor} = await instance.must('GET', `${rows}?limit=2`)
  await instance.must('DELETE', `${rows}/delete?filter=${filter('count', 1)}`)
  expect(await instance.must('GET', `${rows}?cursor=${nextCursor}`)).toMatchObject({
    data: [{id: 3}, {id: 4}],
    nextCursor: null,
  })
})

test('sorted rows come in pages', async () => {
  const rows = await rowsOf([2, 3, 1])
  const first = await instance.must('GET', `${rows}?limit=2&sortBy=count:desc`)
  const second = await instance.must('GET', `${rows}?sortBy=count:desc&cursor=${first.nextCursor}`)
  expect([...first.data, ...second.data].map(({count}) => count)).toEqual([3, 2, 1])
})

test.each([
  ['filter=%7B', 'must be JSON'],
  ['sortBy=count', 'then :asc or :desc'],
  ['sortBy=colour:asc', 'has no column "colour"'],
  [`filter=${filter('count', 'many')}`, '"many" is not one'],
  [`cursor=${Buffer.from('2 after x').toString('base64url')}`, 'is not a cursor'],
])('a list with %s is refused with its cause', async (query, cause) => {
  expect(await instance.api('GET', `${await rowsOf([1])}?${query}`)).toMatchObject({
    status: 400,
    body: {message: expect.stringContaining(cause)},
  })
})
