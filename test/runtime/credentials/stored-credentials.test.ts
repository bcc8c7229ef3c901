import {expect, test} from 'vitest'
import {StoredCredentials} from '../../../src/lib/runtime/credentials/stored-credentials.js'
import {systemClock} from '../../../src/lib/support/clock.js'
import {BatonError} from '../../../src/lib/support/errors.js'

test('a refreshed token is stored once the database is back, and is asked for only once', async () => {
  const revision = {credentials: [{id: 'c', type: 'oAuth2Api', sealed: '{"token":1}'}]}
  const outages = [new BatonError('unavailable', 'database-away', 'The database is unavailable.')]
  const saved = []
  const deployment = {
    current: revision,
    refresh: async () => revision,
    async edit(prepare) {
      if (outages.length > 0) throw outages.pop()
      saved.push((await prepare(revision))().next().value.parameters.at(-1))
    },
  }
  const asIs = (text: string) => text
  const credentials = new StoredCredentials(
    deployment,
    {seal: asIs, unseal: asIs},
    {withLock: (_, work) => work()},
    systemClock,
  )
  let token = 1

  await credentials.update({credentials: {oAuth2Api: {id: 'c'}}}, 'oAuth2Api', async () => ({token: ++token}))

  expect(saved).toEqual(['{"token":2}'])
})
