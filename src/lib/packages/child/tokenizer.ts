interface Table {
  /** Lines of a mark, the first token's rank, and tokens in base64, with spaces between. */
  readonly bpe_ranks: string
}

interface Tokenizer {
  /** By a token's bytes, joined with commas. */
  rankMap: Pick<Map<string, number>, 'get'>
  textMap: Pick<Map<number, Uint8Array>, 'get'>
}

export interface TokenizerLibrary {
  Tiktoken: new (table: Table, ...rest: unknown[]) => Tokenizer
}

/**
 * Every model's node estimates its prompt's tokens, and js-tiktoken decodes its whole table first, which is a quarter
 * of the time to a first answer. This has it decode only the tokens that it meets.
 */
export function decodeOnDemand(library: TokenizerLibrary): void {
  library.Tiktoken = class extends library.Tiktoken {
    constructor(table: Table, ...rest: unknown[]) {
      super({...table, bpe_ranks: ''}, ...rest)
      const [ranks, tokens, met] = [new Map<string, number>(), [] as string[], new Map<string, number>()]
      for (const line of table.bpe_ranks.split('\n').filter(Boolean)) {
        const [, first, ...listed] = line.split(' ')
        listed.forEach((token, at) => {
          ranks.set(token, Number(first) + at)
          tokens[Number(first) + at] = token
        })
      }
      const lookUp = (bytes: string): number | undefined => {
        const rank = ranks.get(Buffer.from(bytes.split(',').map(Number)).toString('base64'))
        if (rank !== undefined) met.set(bytes, rank)
        return rank
      }
      this.rankMap = {get: (bytes) => met.get(bytes) ?? lookUp(bytes)}
      this.textMap = {get: (rank) => (rank in tokens ? Buffer.from(tokens[rank] as string, 'base64') : undefined)}
    }
  }
}
