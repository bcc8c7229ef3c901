import {createHash} from 'node:crypto'
import type {NodeCatalogue} from '../../engine/node-type.js'
import {type PlannedNode, planWorkflow, type WorkflowPlan} from '../../engine/plan.js'
import type {Trigger} from '../../engine/trigger.js'
import type {Database} from '../../store/database.js'
import {findVersion, type VersionRow} from '../../store/queries/workflows.js'
import type {Clock} from '../../support/clock.js'
import {BatonError} from '../../support/errors.js'
import {checkWorkflow} from '../../workflow/check.js'
import type {Problem, WorkflowDefinition} from '../../workflow/definition.js'

/** Beside the published ones. */
const MAX_CACHED = 2000
const RECHECK_MS = 2000

export type PlannedTrigger<Kind extends Trigger['kind'] = Trigger['kind']> = {
  readonly planned: PlannedNode
  readonly trigger: Trigger & {kind: Kind}
}

/** One immutable version of a workflow, compiled. */
export class Version {
  readonly definition: WorkflowDefinition
  /** The enabled triggers, in the order of the file. */
  readonly triggers: readonly PlannedTrigger[]

  constructor(
    readonly id: string,
    readonly workflowId: string,
    readonly plan: WorkflowPlan,
    readonly problems: readonly Problem[],
  ) {
    this.definition = plan.definition
    this.triggers = [...plan.nodes.values()].flatMap((planned) =>
      planned.type?.trigger && !planned.node.disabled ? [{planned, trigger: planned.type.trigger}] : [],
    )
  }

  triggersOf<Kind extends Trigger['kind']>(kind: Kind): PlannedTrigger<Kind>[] {
    return this.triggers.filter((each): each is PlannedTrigger<Kind> => each.trigger.kind === kind)
  }

  /** A workflow that cannot run is refused whole, never half run. */
  assertRunnable(): void {
    const [first, ...others] = this.problems
    if (!first) return
    const more = others.length ? ` (and ${others.length} more)` : ''
    throw new BatonError(
      'invalid',
      first.code,
      `Workflow "${this.definition.name}" cannot run: ${first.message}${more}`,
    )
  }
}

/** A version is named by its content, so saving the same workflow again makes no new one. */
export function versionRowOf(workflowId: string, workflow: WorkflowDefinition, createdAt: number): VersionRow {
  const definition = JSON.stringify(workflow)
  const digest = createHash('sha256').update(`${workflowId}\n${definition}`).digest('hex')
  const id = digest.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5')
  return {id, workflowId, createdAt, definition}
}

/** Compiles each version once, unless it has problems: those may be a package's that failed to load just then. */
export class Versions {
  private readonly cache = new Map<string, Promise<Version>>()
  private readonly flawed = new Map<string, Version>()
  private recheckAt = 0
  private published: ReadonlySet<string> = new Set()

  constructor(
    private readonly database: Database,
    private readonly catalogue: NodeCatalogue,
    private readonly clock: Clock,
  ) {}

  get(id: string): Promise<Version> {
    return this.cache.get(id) ?? this.remember(id, this.load(id))
  }

  /** For a version that is at hand, and perhaps not stored yet. */
  of(row: VersionRow): Promise<Version> {
    return this.cache.get(row.id) ?? this.remember(row.id, this.compileRow(row))
  }

  /** Every change of the revision needs all of these again, so they are never dropped. */
  keepPublished(ids: readonly string[]): void {
    this.published = new Set(ids)
    for (const id of this.flawed.keys()) if (!this.published.has(id)) this.forget(id)
  }

  /** Compiles the published versions that have problems again, now and then. Says whether any has lost them. */
  async recheck(): Promise<boolean> {
    if (this.flawed.size === 0 || this.clock.monotonic() < this.recheckAt) return false
    this.recheckAt = Number.POSITIVE_INFINITY
    let hasMended = false
    for (const {id, workflowId, definition} of [...this.flawed.values()]) {
      const version = await this.compile(id, workflowId, definition).catch(() => undefined)
      if (!version || version.problems.length > 0) continue
      this.forget(id)
      this.remember(id, Promise.resolve(version))
      hasMended = true
    }
    this.recheckAt = this.clock.monotonic() + RECHECK_MS
    return hasMended
  }

  private remember(id: string, version: Promise<Version>): Promise<Version> {
    for (const oldest of this.cache.keys()) {
      if (this.cache.size < MAX_CACHED + this.published.size) break
      if (!this.published.has(oldest)) this.cache.delete(oldest)
    }
    this.cache.set(id, version)
    version.then(
      (compiled) => {
        if (compiled.problems.length === 0) return
        if (this.published.has(id)) this.flawed.set(id, compiled)
        else this.forget(id)
      },
      () => this.forget(id),
    )
    return version
  }

  private forget(id: string): void {
    this.cache.delete(id)
    this.flawed.delete(id)
  }

  private async load(id: string): Promise<Version> {
    const row = await this.database.read(() => findVersion(id))
    if (!row) throw new BatonError('notFound', 'no-version', `There is no workflow version ${id}.`)
    return this.compileRow(row)
  }

  private async compileRow({id, workflowId, definition}: VersionRow): Promise<Version> {
    return this.compile(id, workflowId, JSON.parse(definition))
  }

  private async compile(id: string, workflowId: string, definition: WorkflowDefinition): Promise<Version> {
    const problems = await checkWorkflow(definition, this.catalogue)
    return new Version(id, workflowId, await planWorkflow(definition, this.catalogue), problems)
  }
}
