import pg from 'pg'

/** A connection that also passes on what the server says of itself and of a statement. */
export class Client extends pg.Client {
  /** Whether `standard_conforming_strings` is off, so that a backslash escapes a quote in any string. */
  hasBackslashEscapes = false

  constructor(config?: pg.ClientConfig) {
    super(config)
    this.connection.on('parameterStatus', ({parameterName, parameterValue}) => {
      if (parameterName === 'standard_conforming_strings') this.hasBackslashEscapes = parameterValue === 'off'
    })
  }

  get isInTransaction(): boolean {
    return this.getTransactionStatus() !== 'I'
  }

  /** Has the server analyse a statement without running it, and gives the ids of its parameters' types. */
  describe(text: string): Promise<number[]> {
    let types: number[] = []
    const note = ({dataTypeIDs}: {dataTypeIDs: number[]}): void => {
      types = dataTypeIDs
    }
    this.connection.on('parameterDescription', note)
    return new Promise<number[]>((resolve, reject) => {
      this.query({
        submit(connection: pg.Connection): void {
          connection.parse({name: '', text, types: []}, true)
          connection.describe({type: 'S', name: ''}, true)
          connection.sync()
        },
        handleRowDescription(): void {},
        handleError: reject,
        handleReadyForQuery: () => resolve(types),
      })
    }).finally(() => this.connection.off('parameterDescription', note))
  }
}
