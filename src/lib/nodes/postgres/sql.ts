import pg from 'pg'

/** A value that travels beside a statement's text, never in it. */
class Parameter {
  constructor(readonly value: unknown) {}
}

/** A piece of SQL. Its placeholders are numbered only when the whole statement is known. */
export class Sql {
  constructor(readonly parts: readonly (string | Parameter)[]) {}

  toQuery(): {text: string; values: unknown[]} {
    const values: unknown[] = []
    const text = this.parts.map((part) => (part instanceof Parameter ? `$${values.push(part.value)}` : part)).join('')
    return {text, values}
  }
}

/** A template tag that makes a parameter of every value, except one that is already `Sql`. */
export function sql(texts: TemplateStringsArray, ...values: unknown[]): Sql {
  const partsOf = (value: unknown): Sql['parts'] => (value instanceof Sql ? value.parts : [new Parameter(value)])
  return new Sql(texts.flatMap((text, index) => (index === 0 ? text : [...partsOf(values[index - 1]), text])))
}

/** For keywords, and for what an author wrote. Never for a value. */
export const verbatim = (text: string): Sql => new Sql([text])

export const identifier = (name: string): Sql => verbatim(pg.escapeIdentifier(name))

export function joined(pieces: readonly Sql[], separator = ', '): Sql {
  return new Sql(pieces.flatMap(({parts}, index) => (index === 0 ? parts : [separator, ...parts])))
}
