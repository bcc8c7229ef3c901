import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {readCases} from '../lib/cli/evaluation/cases.js'
import {type CaseResult, evaluate} from '../lib/cli/evaluation/evaluate.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {writeOutput} from '../lib/cli/terminal/output-file.js'
import {plain, style} from '../lib/cli/terminal/style.js'
import {duration} from '../lib/cli/terminal/wording.js'

export default class Evaluate extends ApiCommand {
  static override summary = "Test a workflow's draft on pairs of input and expected output."
  static override description =
    `The file holds cases such as {"name": "Ten pieces", "input": {"quantity": 10}, "expected": {"total": 90}}, in an array or one a line. For both input and expected, an object is one item and an array is several. A case passes when the last node's items equal those expected.

Each case is a real execution in evaluation mode, so its nodes do call the outside world. It needs a server.`
  static override examples = ['<%= config.bin %> <%= command.id %> "Price lines" --cases cases.json --junit report.xml']
  static override args = {workflow: workflowArg}
  static override flags = {
    cases: Flags.string({summary: 'The file of cases.', helpValue: 'FILE', required: true}),
    junit: Flags.string({summary: 'Also write the results as JUnit XML.', helpValue: 'FILE'}),
    concurrency: Flags.integer({
      summary: "How many cases are under way at once; the server's limit holds too.",
      default: 4,
      min: 1,
      max: 100,
    }),
    timeout: Flags.integer({summary: 'The seconds after which a case is stopped.', default: 300, min: 1}),
  }

  async run(): Promise<{passed: number; failed: number; cases: CaseResult[]}> {
    const {args, flags} = await this.parse(Evaluate)
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    const cases = await readCases(flags.cases)
    const api = await this.connect(flags)
    this.requireServer(api, 'An evaluation')
    const workflow = await chooseWorkflow(api, args.workflow)
    const results = await evaluate(api, workflow.id, cases, flags)
    if (flags.junit)
      await writeOutput(flags.junit, (await import('../lib/cli/evaluation/junit.js')).junitOf(workflow.name, results))

    const passed = results.filter(({outcome}) => outcome === 'passed').length
    const failed = results.length - passed
    this.print([...results.flatMap(linesOf), '', `${passed} passed, ${failed} failed`])
    if (failed) process.exitCode = 1
    return {passed, failed, cases: results}
  }
}

function linesOf({name, message, executionId, durationMs}: CaseResult): string[] {
  const head = `${plain(name)} ${style.dim(`(execution ${executionId}, ${duration(durationMs)})`)}`
  return message ? [`${style.red('✗')} ${head}`, `    ${plain(message)}`] : [`${style.green('✓')} ${head}`]
}
