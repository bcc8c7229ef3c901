import {localStage} from '../../support/in-process.js'
import {waitsContract} from './waits.contract.js'

waitsContract(await localStage())
