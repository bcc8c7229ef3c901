import {expect, test} from 'vitest'
import {decodeOnDemand} from '../../src/lib/packages/child/tokenizer.js'

test('a tokenizer finds each token of its table by its bytes and by its rank, and no other', () => {
  const library = {Tiktoken: class {}}
  decodeOnDemand(library)
  const {rankMap, textMap} = new library.Tiktoken({bpe_ranks: '! 0 YQ== w6k=\n! 10 YWI=\n'})
  expect(['97', '195,169', '97,98', '97,98', '98'].map(rankMap.get)).toEqual([0, 1, 10, 10, undefined])
  expect([0, 1, 10, 2].map((rank) => textMap.get(rank)?.toString())).toEqual(['a', 'é', 'ab', undefined])
})
