import {expect, test} from 'vitest'
import {listen} from '../../helpers/clients.js'
import {Instance, nodes} from '../../helpers/instance.js'
import {onTerminal} from '../../helpers/terminal.js'

test('live events are followed with no server running, too', async ({onTestFinished}) => {
  const alone = await Instance.start()
  onTestFinished(() => alone.remove())
  const workflow = await alone.deploy([nodes.hook('onReceived'), nodes.pause()])
  await workflow.call()
  const [{id}] = await workflow.reach('waiting')
  // An open stream must not hold up a drain.
  const open = await listen(alone.url, id)
  expect(await alone.halt('SIGTERM')).toEqual([0])
  expect(alone.log).not.toMatch(/warn|error/i)
  await open.done
  const followers = [1, 2].map(() => onTerminal(alone, ['inspect-execution', id, '--follow']))
  for (const follower of followers) await follower.shows('Pause: waiting')
  followers[0].type('\x03')
  expect(await followers[0].exited).toBe(0)
  await alone.command(['stop-execution', id])
  expect(await followers[1].exited).toBe(0)
  expect(followers[1].text).toContain('canceled')
})
