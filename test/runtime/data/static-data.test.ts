import {localStage} from '../../helpers/in-process.js'
import {STATIC_DATA_ENV, staticDataContract} from './static-data.contract.js'

staticDataContract(await localStage(STATIC_DATA_ENV))
