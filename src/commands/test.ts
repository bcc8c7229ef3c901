import {Args, Flags} from '@oclif/core'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import {writeOutput} from '../lib/cli/terminal/output-file.js'
import type {Workbench} from '../lib/roles/workbench.js'
import {BatonError} from '../lib/support/errors.js'
import type {SuiteResult} from '../lib/testing/suite.js'

interface Options {
  readonly junit?: string
  readonly case?: string
  readonly timeout: number
  readonly verbose: boolean
}

export default class Test extends BaseCommand {
  static override summary = 'Run the cases of *.test.json files, with no server, no stored data and no outside call.'
  static override description =
    `A test file looks like {"workflow": "quote.json", "cases": [{"name": "doubles", "input": {"sku": "A-1"}, "mocks": {"Price": [{"cents": 21}]}, "expect": {"output": [{"total": 42}]}}]}.

A node that would call out without a mock fails its case. docs/testing.md lists all that a case can give and expect.`
  static override examples = [
    '<%= config.bin %> <%= command.id %> workflows --junit report.xml',
    '<%= config.bin %> <%= command.id %> workflows/quote.test.json --watch',
  ]
  static override enableJsonFlag = true
  static override strict = false
  static override args = {
    path: Args.string({description: 'Test files, or folders to search; by default the current one', ignoreStdin: true}),
  }
  static override flags = {
    junit: Flags.string({summary: 'Also write the results as JUnit XML.', helpValue: 'FILE'}),
    watch: Flags.boolean({
      char: 'w',
      summary: 'Run them again whenever a test or a workflow changes.',
      exclusive: ['json'],
    }),
    case: Flags.string({char: 't', summary: 'Run only the cases with this in their names.', helpValue: 'TEXT'}),
    verbose: Flags.boolean({summary: 'List the cases that pass too, with what their Code printed.', default: false}),
    timeout: Flags.integer({summary: 'The seconds after which a case is stopped.', default: 30, min: 1}),
  }

  async run(): Promise<SuiteResult | undefined> {
    const {argv, flags} = await this.parse(Test)
    const paths = argv.length > 0 ? (argv as string[]) : ['.']
    const settings = (await import('../lib/config/settings.js')).readSettings()
    const {withBench} = await import('../lib/testing/bench.js')
    return withBench(settings, (bench) =>
      flags.watch ? this.watch(paths, bench, flags) : this.runOnce(paths, bench, flags),
    )
  }

  private async runOnce(paths: string[], bench: Workbench, options: Options): Promise<SuiteResult> {
    const startedAt = performance.now()
    const [{runSuite}, {fileLines, junitSuites, summaryLines}] = await Promise.all([
      import('../lib/testing/suite.js'),
      import('../lib/cli/testing/report.js'),
    ])
    const result = await runSuite(paths, bench, {
      timeout: options.timeout,
      only: options.case,
      onFile: (file) => this.print(fileLines(file, options.verbose)),
    })
    this.print(summaryLines(result, performance.now() - startedAt))
    if (options.junit) {
      const {junitOf} = await import('../lib/cli/evaluation/junit.js')
      await writeOutput(options.junit, junitOf('baton test', junitSuites(result)))
    }
    process.exitCode = result.failed > 0 ? 1 : 0
    return result
  }

  private async watch(paths: string[], bench: Workbench, options: Options): Promise<undefined> {
    const {onEachChange} = await import('../lib/cli/testing/watch.js')
    await onEachChange(paths, this.interruption(), async () => {
      if (process.stdout.isTTY) console.clear()
      const result = await this.runOnce(paths, bench, options).catch((error) =>
        error instanceof BatonError ? this.refuse(error.message, 1) : Promise.reject(error),
      )
      this.note('Waiting for changes. Ctrl-C ends.')
      return result?.workflowFiles ?? []
    })
    return undefined
  }
}
