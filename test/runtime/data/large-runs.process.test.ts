import {localStage} from '../../helpers/in-process.js'
import {largeRunsContract} from './large-runs.contract.js'

largeRunsContract(await localStage())
