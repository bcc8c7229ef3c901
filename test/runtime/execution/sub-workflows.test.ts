import {localStage} from '../../helpers/in-process.js'
import {SUB_WORKFLOWS_ENV, subWorkflowsContract} from './sub-workflows.contract.js'

subWorkflowsContract(await localStage(SUB_WORKFLOWS_ENV))
