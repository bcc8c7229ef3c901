/** A sentence to append to a refusal, or nothing when no name is close. */
export async function suggestion(given: string, names: readonly string[]): Promise<string> {
  const {distance} = await import('fastest-levenshtein')
  const wanted = given.toLowerCase()
  const [best] = names
    .map((name) => ({name, edits: distance(wanted, name.toLowerCase())}))
    .filter(({name, edits}) => edits <= Math.max(2, wanted.length / 3) || name.toLowerCase().includes(wanted))
    .sort((a, b) => a.edits - b.edits)
  return best ? ` Did you mean "${best.name}"?` : ''
}
