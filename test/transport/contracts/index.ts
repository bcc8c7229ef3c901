import type {Network} from '../networks.js'
import {cacheContract} from './cache.js'
import {instanceRegistryContract} from './instance-registry.js'
import {jobQueueContract} from './job-queue.js'
import {leaderElectionContract} from './leader-election.js'
import {locksContract} from './locks.js'
import {pubSubContract} from './pubsub.js'

/** Tests that need a second process are left out for a transport that lives in one. */
export function allContracts(network: Network, {spansProcesses}: {spansProcesses: boolean}) {
  jobQueueContract(network, spansProcesses)
  pubSubContract(network, spansProcesses)
  leaderElectionContract(network, spansProcesses)
  instanceRegistryContract(network, spansProcesses)
  cacheContract(network)
  locksContract(network, spansProcesses)
}
