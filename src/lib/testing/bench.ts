import type {Settings} from '../config/settings.js'
import {openWorkbench, type Workbench} from '../roles/workbench.js'
import {ANY_PACKAGE} from './trial/hosted-nodes.js'

export async function withBench<T>(settings: Settings, work: (bench: Workbench) => Promise<T>): Promise<T> {
  const bench = openWorkbench(settings, ANY_PACKAGE)
  try {
    return await work(bench)
  } finally {
    await bench.close()
  }
}
