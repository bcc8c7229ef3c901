// What a program imports from "baton". docs/library.md describes it.
export {embedInstance as createInstance} from './lib/roles/embedded.js'
export type {
  EmbeddedInstance as Instance,
  EmbeddingOptions as InstanceOptions,
  Execution,
  Input,
} from './lib/roles/embedded-types.js'
export type {ExecutionEvent} from './lib/runtime/observe/events.js'
export type {Clock} from './lib/support/clock.js'
export {BatonError} from './lib/support/errors.js'
export type {Json, JsonObject} from './lib/support/json.js'
export {runWorkflow} from './lib/testing/run-workflow.js'
export type {Mock, NodeReport, RunWorkflowOptions, WorkflowResult} from './lib/testing/types.js'
