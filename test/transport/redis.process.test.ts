import {afterAll, beforeAll} from 'vitest'
import {describeWith, type Service, startRedis} from '../helpers/services.js'
import {allContracts} from './contracts/index.js'
import {redisNetwork} from './networks.js'

describeWith('redis-server', 'the Redis transports', () => {
  let redis: Service
  beforeAll(async () => {
    redis = await startRedis()
  })
  afterAll(() => redis.remove())

  allContracts(() => redisNetwork(redis.port), {spansProcesses: true})
})
