import {readdirSync} from 'node:fs'
import {expect, onTestFinished, test} from 'vitest'
import {Instance} from '../helpers/instance.js'
import {operatorOf} from './operator.js'

test("smoke proves its promises apart from the operator's settings, and leaves nothing behind", {
  timeout: 120_000,
}, async () => {
  const instance = await Instance.create({N8N_TRANSPORT_QUEUE: 'memory', NODE_COMPILE_CACHE: undefined})
  onTestFinished(() => instance.remove())
  const output = await operatorOf(instance).ok(['smoke'], {env: {TMPDIR: instance.home}, ownProcess: true})
  expect(output).toContain('9 passed, 0 failed')
  expect(readdirSync(instance.home)).toEqual([])
})
