import {Flags} from '@oclif/core'
import {path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {CLEARING, changeFrom, policyLines} from '../lib/cli/policy/policy.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {RECOVERY_MODES} from '../lib/config/executions.js'
import type {PolicyRecord} from '../lib/http/api/policies.js'

export default class Policy extends ApiCommand {
  static override summary = "Show or change a workflow's own limits, and what becomes of its lost executions."
  static override description =
    'Only what is given changes, and "none" or "default" clears a field. A policy holds across all processes, and outlives the workflow\'s versions. Executions beyond its limits stay queued, in order.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> Quote',
    '<%= config.bin %> <%= command.id %> Quote --concurrency 5 --rate 100/m --recovery safe',
    '<%= config.bin %> <%= command.id %> Quote --rate none',
  ]
  static override args = {workflow: workflowArg}
  static override flags = {
    concurrency: Flags.string({summary: 'The most executions that run at once.', helpValue: 'N'}),
    rate: Flags.string({
      summary: 'The most executions that start in any second (N/s), minute (N/m) or hour (N/h).',
      helpValue: 'N/s',
    }),
    recovery: Flags.string({
      summary: 'Whether a lost execution goes on: never, if no unrepeatable call is in doubt, or always.',
      options: [...RECOVERY_MODES, ...CLEARING],
    }),
  }

  async run(): Promise<PolicyRecord> {
    const {args, flags} = await this.parse(Policy)
    const change = changeFrom(flags)
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    const api = await this.connect(flags)
    const workflow = await chooseWorkflow(api, args.workflow)
    const route = path`/workflows/${workflow.id}/policy`
    const policy = await api.call<PolicyRecord>(change ? 'PATCH' : 'GET', route, change)
    this.print(policyLines(workflow, policy))
    return policy
  }
}
