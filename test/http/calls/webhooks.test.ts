import {localStage} from '../../helpers/in-process.js'
import {WEBHOOKS_ENV, webhooksContract} from './webhooks.contract.js'

webhooksContract(await localStage(WEBHOOKS_ENV))
