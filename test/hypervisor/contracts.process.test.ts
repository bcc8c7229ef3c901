import {afterAll, describe} from 'vitest'
import type {Stage} from '../helpers/in-process.js'
import {Instance, startMock, until} from '../helpers/instance.js'
import {WEBHOOKS_ENV, webhooksContract} from '../http/calls/webhooks.contract.js'
import {largeRunsContract} from '../runtime/data/large-runs.contract.js'
import {STATIC_DATA_ENV, staticDataContract} from '../runtime/data/static-data.contract.js'
import {endingsContract} from '../runtime/execution/endings.contract.js'
import {SUB_WORKFLOWS_ENV, subWorkflowsContract} from '../runtime/execution/sub-workflows.contract.js'
import {schedulesContract} from '../runtime/triggers/schedules.contract.js'
import {waitsContract} from '../runtime/waits/waits.contract.js'

const env = {...WEBHOOKS_ENV, ...SUB_WORKFLOWS_ENV, ...STATIC_DATA_ENV}
const [instance, mock] = await Promise.all([Instance.start(['hypervisor'], env), startMock()])
afterAll(() => instance.remove().then(mock.close))

/** Each contract also runs in one process, from the test file beside it. */
const stage: Stage = {instance, mock, passTimeUntil: (probe) => until(probe)}

describe('webhooks under the hypervisor', () => webhooksContract(stage))

describe.concurrent("an execution's life under the hypervisor", () => {
  waitsContract(stage)
  subWorkflowsContract(stage)
  endingsContract(stage)
  staticDataContract(stage)
  largeRunsContract(stage)
  schedulesContract(stage)
})
