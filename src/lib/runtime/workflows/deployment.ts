import type {Database} from '../../store/database.js'
import type {CredentialRow} from '../../store/queries/credentials.js'
import type {PolicyRow} from '../../store/queries/policies.js'
import {bumpRevision, loadState, revisionNumber, type SharedState} from '../../store/queries/state.js'
import type {Query} from '../../store/sql.js'
import {BatonError} from '../../support/errors.js'
import type {Messages} from '../../transport/messages.js'
import {RouteTable, routesOf} from './routes.js'
import type {Version, Versions} from './versions.js'

export type Published = SharedState['published'][number]

/** What is published, and the policies, credentials and variables, between two changes to any of them. */
export class Revision {
  readonly number: number
  readonly isPaused: boolean
  readonly keyCheck: string | null
  readonly published: ReadonlyMap<string, Published>
  readonly policies: ReadonlyMap<string, PolicyRow>
  readonly credentials: readonly CredentialRow[]
  readonly variables: Readonly<Record<string, string>>
  private table?: Promise<RouteTable>

  constructor(
    state: SharedState,
    private readonly versions: Versions,
  ) {
    this.number = state.revision
    this.isPaused = state.isPaused
    this.keyCheck = state.keyCheck
    this.published = new Map(state.published.map((published) => [published.workflowId, published]))
    versions.keepPublished(state.published.map(({versionId}) => versionId))
    this.policies = new Map(state.policies.map((policy) => [policy.workflowId, policy]))
    this.credentials = state.credentials
    this.variables = Object.fromEntries(state.variables.map(({key, value}) => [key, value]))
  }

  publishedVersion(workflowId: string): Promise<Version> | undefined {
    const published = this.published.get(workflowId)
    return published && this.versions.get(published.versionId)
  }

  publishedVersions(): Promise<Version[]> {
    return Promise.all([...this.published.values()].map(({versionId}) => this.versions.get(versionId)))
  }

  /** Built on first use, so a worker never compiles a workflow that it does not run. */
  routes(): Promise<RouteTable> {
    if (!this.table) {
      this.table = this.publishedVersions().then((versions) => new RouteTable(versions.flatMap(routesOf)))
      this.table.catch(() => {
        this.table = undefined
      })
    }
    return this.table
  }
}

/** Work was done by a revision that has passed, and has left nothing behind. `Deployment.attempt` does it again. */
export class Outdated extends Error {}

/**
 * Keeps the current revision. A message makes it reload early, but what makes a change hold everywhere is that each
 * admission, claim and change is conditional on the revision, and is tried again if that has passed.
 */
export class Deployment {
  private readonly listeners: ((revision: Revision) => void)[] = []
  private refreshing: Promise<unknown> = Promise.resolve()
  private nextRefresh?: Promise<Revision>
  private hasMended = false
  private editing: Promise<unknown> = Promise.resolve()

  private constructor(
    public current: Revision,
    private readonly database: Database,
    private readonly versions: Versions,
    private readonly messages: Messages,
  ) {
    // The next check of the revision makes up for a reload that fails.
    messages.on('revision-changed', () => void this.refresh().catch(() => {}))
  }

  static async load(database: Database, versions: Versions, messages: Messages): Promise<Deployment> {
    return new Deployment(new Revision(await database.read(loadState), versions), database, versions, messages)
  }

  onChange(listener: (revision: Revision) => void): void {
    this.listeners.push(listener)
  }

  /** Gives a revision that is at least as new as this call. Calls that overlap share one read. */
  refresh(): Promise<Revision> {
    if (!this.nextRefresh) {
      this.nextRefresh = this.refreshing.then(() => {
        this.nextRefresh = undefined
        return this.reload()
      })
      this.refreshing = this.nextRefresh.catch(() => {})
    }
    return this.nextRefresh
  }

  /** Does `work` by the current revision, and again by a newer one for as long as it throws `Outdated`. */
  async attempt<T>(work: (revision: Revision) => Promise<T>): Promise<T> {
    for (let revision = this.current; ; revision = await this.refresh()) {
      try {
        return await work(revision)
      } catch (error) {
        if (!(error instanceof Outdated)) throw error
      }
    }
  }

  /** For an attempt that is about to answer or refuse with no transaction to check its revision. */
  async confirm(revision: Revision): Promise<void> {
    if ((await this.refresh()) !== revision) throw new Outdated()
  }

  /**
   * `prepare` reads and checks, and gives the query that makes the change, or nothing if none is needed. The query is
   * committed only if nothing else changed meanwhile; otherwise it all starts over.
   */
  edit(prepare: (revision: Revision) => Promise<(() => Query<unknown>) | undefined>): Promise<void> {
    const edited = this.editing.then(async () => {
      await this.refresh()
      await this.attempt(async (revision) => {
        const make = await prepare(revision)
        if (make && !(await this.database.writeAlone(() => atRevision(revision.number, make())))) throw new Outdated()
      })
      this.messages.broadcast({type: 'revision-changed'})
      await this.refresh()
    })
    this.editing = edited.catch(() => {})
    return edited
  }

  private async reload(): Promise<Revision> {
    // Not waited for, as a package may take long to load. Routes and triggers follow with the next revision.
    void this.versions.recheck().then((hasMended) => {
      this.hasMended ||= hasMended
    })
    if ((await this.database.read(revisionNumber)) === this.current.number && !this.hasMended) return this.current
    const state = await this.database.read(loadState)
    // A process that slept through a rotation stays at its revision, and so admits, claims and edits nothing more.
    if (state.keyCheck !== this.current.keyCheck)
      throw new BatonError('unavailable', 'key-rotated', 'The encryption key has changed. Restart with the new one.')
    this.hasMended = false
    this.current = new Revision(state, this.versions)
    for (const listener of this.listeners) listener(this.current)
    return this.current
  }
}

function* atRevision(expected: number, query: Query<unknown>): Query<boolean> {
  if (!(yield* bumpRevision(expected))) return false
  yield* query
  return true
}
