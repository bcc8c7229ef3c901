import type {ExecutionSettings} from '../../config/executions.js'
import type {FinalStatus, Origin} from '../../store/execution-row.js'
import type {WorkflowSettings} from '../../workflow/definition.js'

// A workflow's own setting overrides the instance's, unless it says DEFAULT.

export function isSaved(
  status: FinalStatus,
  origin: Origin | undefined,
  own: WorkflowSettings,
  instance: ExecutionSettings,
): boolean {
  // A run that was stopped or lost is kept, since nothing else would show that it ever was.
  if (origin?.keep || status === 'canceled' || status === 'crashed') return true
  if (origin?.isTrial)
    return typeof own.saveManualExecutions === 'boolean' ? own.saveManualExecutions : instance.saveManual
  const [choice, fallback] =
    status === 'success'
      ? [own.saveDataSuccessExecution, instance.saveSuccess]
      : [own.saveDataErrorExecution, instance.saveError]
  return choice === 'all' || (choice !== 'none' && fallback)
}

export function savesProgress(own: WorkflowSettings, instance: ExecutionSettings): boolean {
  return typeof own.saveExecutionProgress === 'boolean' ? own.saveExecutionProgress : instance.saveProgress
}

export function timeoutSeconds(own: WorkflowSettings, instance: ExecutionSettings): number | undefined {
  const seconds = own.executionTimeout ?? instance.timeoutSeconds ?? 0
  return seconds > 0 ? Math.min(seconds, instance.maxTimeoutSeconds ?? seconds) : undefined
}
