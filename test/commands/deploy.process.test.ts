import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {chain, nodes} from '../helpers/instance.js'
import {onTerminal} from '../helpers/terminal.js'
import {operatorOf} from './operator.js'

test('on a terminal a deploy shows its changes and asks, and a rollback offers the workflows', async () => {
  const instance = await LocalInstance.create()
  onTestFinished(() => instance.remove())
  const {file, ok, json} = operatorOf(instance)
  const start = nodes.hook()
  const write = (value: number) => file('flows/a.json', {...chain([start, nodes.set(`${value}`)]), name: 'Quote'})
  write(1)
  await ok(['deploy', 'flows'])
  write(2)
  const deploying = onTerminal(instance, ['deploy', 'flows'])
  await deploying.shows(/jsonOutput[\s\S]*Deploy with 1 changed\?/)
  deploying.type('n\r')
  expect(await deploying.exited).toBe(1)
  expect(await json('deploy', 'flows')).toMatchObject([{change: 'changed'}])

  const rolling = onTerminal(instance, ['rollback'])
  await rolling.shows(/Which workflow\?[\s\S]*Quote/)
  rolling.type('\r')
  await rolling.shows('Roll "Quote" back')
  rolling.type('y\r')
  expect(await rolling.exited).toBe(0)
  expect((await json('history', 'Quote')).map(({cause}) => cause)).toEqual(['rollback', 'deploy', 'deploy'])
})
