/** Something that nodes keep open between executions, such as a pool of connections. */
export interface Resource<T> {
  open(): T
  close?(value: T): unknown
}

/** What the nodes of one instance keep open, so that it all closes with the instance. */
export class Resources {
  private readonly opened = new Map<Resource<unknown>, unknown>()

  /** Opens it on first use. */
  use<T>(resource: Resource<T>): T {
    if (!this.opened.has(resource)) this.opened.set(resource, resource.open())
    return this.opened.get(resource) as T
  }

  /** Safe to call twice. */
  async close(): Promise<void> {
    const opened = [...this.opened]
    this.opened.clear()
    await Promise.all(opened.map(([resource, value]) => resource.close?.(value)))
  }
}
