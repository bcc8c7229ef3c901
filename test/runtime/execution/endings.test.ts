import {localStage} from '../../helpers/in-process.js'
import {endingsContract} from './endings.contract.js'

endingsContract(await localStage())
