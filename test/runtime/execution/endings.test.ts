import {localStage} from '../../support/in-process.js'
import {endingsContract} from './endings.contract.js'

endingsContract(await localStage())
