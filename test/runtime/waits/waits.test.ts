import {localStage} from '../../helpers/in-process.js'
import {waitsContract} from './waits.contract.js'

waitsContract(await localStage())
