import {localStage} from '../../support/in-process.js'
import {largeRunsContract} from './large-runs.contract.js'

largeRunsContract(await localStage())
