import {Flags} from '@oclif/core'
import {path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {readCases} from '../lib/cli/evaluation/cases.js'
import {type CaseResult, evaluate} from '../lib/cli/evaluation/evaluate.js'
import type {JunitCase} from '../lib/cli/evaluation/junit.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {writeOutput} from '../lib/cli/terminal/output-file.js'
import {plain, style} from '../lib/cli/terminal/style.js'
import {duration, some, toJson} from '../lib/cli/terminal/wording.js'

export default class Evaluate extends ApiCommand {
  static override summary = "Test a workflow's draft on pairs of input and expected output."
  static override description =
    `The file holds cases such as {"name": "Ten pieces", "input": {"quantity": 10}, "expected": {"total": 90}}, in an array or one a line. For both input and expected, an object is one item and an array is several. A case passes when the last node's items equal those expected.

Each case is a real execution in evaluation mode, so its nodes do call the outside world, and pinned data is not used. It needs a server. For mocks and no server, see the command test.`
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
    const {pinData} = await api.get<{pinData: object | null}>(path`/workflows/${workflow.id}`)
    const pinned = Object.keys(pinData ?? {})
    if (pinned.length > 0) {
      this.note(
        `The data pinned to ${some(pinned)} is not used: an evaluation runs every node. "${this.config.bin} test" can use it.`,
      )
    }
    const results = await evaluate(api, workflow.id, cases, flags)
    if (flags.junit) {
      const {junitOf} = await import('../lib/cli/evaluation/junit.js')
      await writeOutput(flags.junit, junitOf(workflow.name, [{name: workflow.name, cases: results.map(junitCaseOf)}]))
    }

    const passed = results.filter(({outcome}) => outcome === 'passed').length
    const failed = results.length - passed
    this.print([...results.flatMap(linesOf), '', `${passed} passed, ${failed} failed`])
    if (failed) process.exitCode = 1
    return {passed, failed, cases: results}
  }
}

function junitCaseOf({expected, actual, executionId, ...result}: CaseResult): JunitCase {
  return {...result, details: toJson({expected, actual}), output: `Execution ${executionId}`}
}

function linesOf({name, message, executionId, durationMs}: CaseResult): string[] {
  const head = `${plain(name)} ${style.dim(`(execution ${executionId}, ${duration(durationMs)})`)}`
  return message ? [`${style.red('✗')} ${head}`, `    ${plain(message)}`] : [`${style.green('✓')} ${head}`]
}
