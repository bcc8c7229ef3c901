import {expect, onTestFinished, test} from 'vitest'
import {describeWith, startPostgres} from '../helpers/services.js'
import {rotate, withSecrets} from './rotation.js'

describeWith('postgres', 'rotating the key on PostgreSQL', () => {
  test('is refused while a server beats, and then keeps all', async () => {
    const postgres = await startPostgres()
    onTestFinished(() => postgres.remove())
    const {instance, expectWhole} = await withSecrets({...postgres.env, N8N_ENCRYPTION_KEY: 'old key'})
    expect(await rotate(instance, 'new key')).toMatchObject({code: 1, stderr: expect.stringContaining('is in use')})
    await instance.halt('SIGTERM')
    const summary = JSON.parse((await rotate(instance, 'new key')).stdout)
    expect(summary).toEqual({rotated: true, credentials: 1, results: 25, keySource: 'setting'})
    await expect(instance.boot()).rejects.toThrow('The encryption key is not the one')
    instance.env.N8N_ENCRYPTION_KEY = 'new key'
    await expectWhole()
  })
})
