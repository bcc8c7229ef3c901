import {Flags} from '@oclif/core'
import {concurrencyFlag, listenFlags, ServerCommand, workflowsFlag} from '../lib/cli/bases/server-command.js'
import {recordInstance} from '../lib/config/home.js'

export default class Hypervisor extends ServerCommand {
  static override summary = 'Run and supervise mains and workers on this host, with no Redis.'
  static override description =
    'A child that dies is replaced. SIGTERM drains the cluster, and SIGHUP replaces its children one at a time.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --workflows ./workflows',
    '<%= config.bin %> <%= command.id %> --workers 4 --worker-heap-mb 512',
  ]
  static override flags = {
    mains: Flags.integer({summary: 'How many mains share the port.', default: 2, min: 1}),
    workers: Flags.integer({summary: 'How many workers run workflows.', default: 2, min: 1}),
    webhooks: Flags.integer({summary: 'How many webhook processes share the next port.', default: 0, min: 0}),
    concurrency: concurrencyFlag,
    'worker-heap-mb': Flags.integer({summary: 'The heap limit of a worker and of its sandbox.', min: 16}),
    'main-heap-mb': Flags.integer({summary: 'The heap limit of a main and of its sandbox.', min: 16}),
    workflows: workflowsFlag,
    ...listenFlags,
  }

  async run(): Promise<void> {
    const {flags} = await this.parse(Hypervisor)
    const settings = this.settingsFor(flags)
    const {runHypervisor} = await import('../lib/roles/hypervisor.js')
    process.exitCode = await runHypervisor(settings, {
      ...flags,
      workerHeapMb: flags['worker-heap-mb'],
      mainHeapMb: flags['main-heap-mb'],
      onReady: () => recordInstance(settings),
    })
  }
}
