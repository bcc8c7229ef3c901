import type {Database} from '../../store/database.js'
import {lockState} from '../../store/queries/state.js'
import {allTags, removeTag, saveTag, setTags, type TagRow} from '../../store/queries/tags.js'
import {findWorkflow} from '../../store/queries/workflows.js'
import type {Query} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {BatonError, found} from '../../support/errors.js'
import {newId} from '../../support/ids.js'

/** Workflows' tags. No process keeps them in memory, so changing one starts no new revision. */
export class Tags {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  list(): Promise<TagRow[]> {
    return this.database.read(allTags)
  }

  find(id: string): Promise<TagRow> {
    return this.database.read(() => findTag(id))
  }

  create(name: string): Promise<TagRow> {
    const tag = this.newTag(name)
    return this.change(() => saveUnlessTaken(tag))
  }

  rename(id: string, name: string): Promise<TagRow> {
    const updatedAt = this.clock.now()
    return this.change(function* () {
      return yield* saveUnlessTaken({...(yield* findTag(id)), name, updatedAt})
    })
  }

  delete(id: string): Promise<TagRow> {
    return this.change(function* () {
      const tag = yield* findTag(id)
      yield* removeTag(id)
      return tag
    })
  }

  /** Replaces a workflow's tags. */
  attach(workflowId: string, ids: readonly string[]): Promise<void> {
    return this.change(function* () {
      found(yield* findWorkflow(workflowId), 'workflow', workflowId)
      for (const id of ids) yield* findTag(id)
      yield* setTags(workflowId, ids)
    })
  }

  /** For an import's transaction. Tags are matched by name, as their ids belong to the instance that they came from. */
  *attachByName(byWorkflow: ReadonlyMap<string, readonly string[]>): Query<void> {
    const tags = new Map((yield* allTags()).map((tag) => [tag.name, tag]))
    for (const [workflowId, names] of byWorkflow) {
      const ids: string[] = []
      for (const name of names) {
        const tag = tags.get(name) ?? this.newTag(name)
        if (!tags.has(name)) yield* saveTag(tag)
        tags.set(name, tag)
        ids.push(tag.id)
      }
      yield* setTags(workflowId, ids)
    }
  }

  private newTag(name: string): TagRow {
    const now = this.clock.now()
    return {id: newId(), name, createdAt: now, updatedAt: now}
  }

  private change<T>(make: () => Query<T>): Promise<T> {
    return this.database.writeAlone(function* () {
      yield* lockState()
      return yield* make()
    })
  }
}

function* findTag(id: string): Query<TagRow> {
  const tag = (yield* allTags()).find((each) => each.id === id)
  return found(tag, 'tag', id)
}

function* saveUnlessTaken(tag: TagRow): Query<TagRow> {
  const isTaken = (yield* allTags()).some(({id, name}) => name === tag.name && id !== tag.id)
  if (isTaken) throw new BatonError('conflict', 'name-taken', `There is already a tag called "${tag.name}".`)
  yield* saveTag(tag)
  return tag
}
