import {localStage} from '../../support/in-process.js'
import {schedulesContract} from './schedules.contract.js'

schedulesContract(await localStage())
