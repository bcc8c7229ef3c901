/** A failure of an expression that fails the node which reads it. */
export class ExpressionError extends Error {
  override readonly name: string = 'ExpressionError'

  constructor(
    message: string,
    readonly description?: string,
  ) {
    super(message)
  }
}

export function notExecuted(name: string): ExpressionError {
  return new ExpressionError(`Node '${name}' hasn't been executed`)
}
