import {localStage} from '../../helpers/in-process.js'
import {schedulesContract} from './schedules.contract.js'

schedulesContract(await localStage())
