import type {WorkflowNode} from '../../workflow/definition.js'

const REFUSED = new Map<unknown, string>([
  ['rtf', 'RTF files'],
  ['iCal', 'iCalendar files'],
  ['fromIcs', 'iCalendar files'],
])

/** For the `unsupported` of Convert to File and Extract from File. */
export function refusedFormats({parameters}: WorkflowNode): string[] {
  const format = REFUSED.get(parameters.operation)
  return format ? [format] : []
}
