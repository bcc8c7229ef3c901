import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'

test('editing tags starts no new revision, and of two with one name one is made', async () => {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  const workflow = await instance.deploy([nodes.hook()])
  const {deployment} = instance.running.core
  const before = await deployment.refresh()

  const made = await Promise.all([1, 2].map(() => instance.api('POST', '/tags', {name: 'billing'})))
  expect(made.map(({status}) => status).sort()).toEqual([201, 409])
  const {id} = made.find(({status}) => status === 201).body
  await instance.must('PUT', `/tags/${id}`, {name: 'invoices'})
  expect(await instance.must('PUT', `/workflows/${workflow.id}/tags`, [{id}])).toMatchObject([{name: 'invoices'}])
  await instance.must('DELETE', `/tags/${id}`)

  expect(await instance.must('GET', `/workflows/${workflow.id}/tags`)).toEqual([])
  expect(await deployment.refresh()).toBe(before)
})
