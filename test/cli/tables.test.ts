import {randomUUID} from 'node:crypto'
import {readFileSync, statSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const baton = (...args: string[]) => instance.command(args)
const rowsOf = async (name: string) => JSON.parse((await baton('tables:export', name, '--json')).stdout)

function file(content: string | Buffer) {
  const path = join(instance.home, `${randomUUID()}.csv`)
  writeFileSync(path, content)
  return path
}

async function stock() {
  const name = randomUUID()
  await baton('tables:create', name, 'item', 'count:number', 'due_date:date')
  return name
}

test('a table is created, listed and deleted by its name', async () => {
  const name = await stock()
  expect((await baton('tables:list')).stdout).toMatch(
    new RegExp(`${name} +0 +0 +item:string count:number due_date:date`),
  )
  expect((await baton('tables:delete', name.toUpperCase())).stdout).toContain('with its 0 rows')
  expect((await baton('tables:export', name)).stderr).toContain('There is no data table')
})

test('an export keeps formulas as text, and importing it gives the same values', async () => {
  const [from, to] = [await stock(), await stock()]
  const items = ['=1+1', "'=1+1", "'tis", '-5', '@home', 'two\nlines, "quoted"', ...Array(300).fill('more')]
  const data = items.map((item, count) => ({item, count: count / 8, due_date: '2031-01-10T07:00:00.000Z'}))
  const {id} = JSON.parse((await baton('tables:list', '--json')).stdout).find(({name}) => name === from)
  await instance.must('POST', `/data-tables/${id}/rows`, {data})
  const output = file('')
  await baton('tables:export', from, '--output', output)
  expect(readFileSync(output, 'utf8')).toMatch(/^\ufeffitem,count,due_date,id,createdAt,updatedAt\n'=1\+1,0,/)
  expect(statSync(output).mode & 0o077).toBe(0)
  await baton('tables:import', to, output)
  expect(await rowsOf(to)).toMatchObject(data)
})

test('a file from a German spreadsheet is read as its flags say', async () => {
  const name = await stock()
  const saved = file(
    Buffer.from('Lager\r\nItem;Count;Due date;Note;\r\nÄpfel;1.234,5;1.2.2031;x;\r\n;;;;\r\n', 'latin1'),
  )
  const flags = ['--encoding', 'latin1', '--from-line', '2', '--decimal', ',', '--date-format', 'd.M.yyyy']
  await baton('tables:import', name, saved, ...flags, '--ignore', 'Note')
  expect(await rowsOf(name)).toMatchObject([{item: 'Äpfel', count: 1234.5, due_date: '2031-02-01T00:00:00.000Z'}])
})

test.each([
  ['item,count\nFig,1\nPear,many', '"many" in row 2 under "count" is not a number'],
  ['item;count\nFig;1.234', 'needs --decimal'],
  ['item,count\nFig,12345678901234567891', 'more digits than a number holds'],
  ['item,due_date\nFig,01/02/2031', '--date-format'],
  ['item,colour\nFig,blue', 'the heading "colour"'],
  ['id,item\n7,Fig', 'fills in the column "id" itself'],
  ['', 'it is empty'],
])('the file %j is refused, and stores nothing', async (content, cause) => {
  const name = await stock()
  expect((await baton('tables:import', name, file(content))).stderr).toContain(cause)
  expect(await rowsOf(name)).toEqual([])
})

test('--create takes the types from the values, and leaves codes as text', async () => {
  const name = randomUUID()
  await baton(
    'tables:import',
    name,
    file('zip,price,Is new,seen\n01234,1.5,TRUE,10 Jan 2031\n99999,,false,2031-01-11'),
    '--create',
  )
  expect(await rowsOf(name)).toMatchObject([
    {zip: '01234', price: 1.5, Is_new: true, seen: '2031-01-10T00:00:00.000Z'},
    {zip: '99999', price: null, Is_new: false},
  ])
})
