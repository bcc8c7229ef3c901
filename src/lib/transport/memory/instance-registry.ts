import type {InstanceRegistry, ProcessFigures} from '../instance-registry.js'

export class MemoryInstanceRegistry implements InstanceRegistry {
  private figures?: () => ProcessFigures

  announce(figures: () => ProcessFigures): void {
    this.figures = figures
  }

  async list(): Promise<ProcessFigures[]> {
    return this.figures ? [this.figures()] : []
  }

  /** There is no other process to hear of. */
  onExit(): void {}

  async close(): Promise<void> {
    this.figures = undefined
  }
}
