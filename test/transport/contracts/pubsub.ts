import {describe, expect, test} from 'vitest'
import {inbox, type Network} from '../networks.js'

export function pubSubContract(network: Network, spansProcesses: boolean) {
  describe('pub/sub', () => {
    test('reaches everyone, the sender included, with any text intact', async () => {
      const join = network()
      const [sender, other] = [await join(), await join()]
      const inboxes = [inbox(sender), inbox(other)]
      const message = {type: 'chunk', text: `\t\n\u0000\ud800${'é😀'.repeat(100_000)}`}
      sender.pubsub.publish(message)
      await expect.poll(() => inboxes).toEqual([[message], [message]])
    })

    test("keeps one sender's order across addressed and general messages, and drops those for nobody", async () => {
      const join = network()
      const [sender, receiver] = [await join(), await join()]
      const received = inbox(receiver)
      const messages = Array.from({length: 500}, (_, index) => ({type: `${index}`}))
      sender.pubsub.publish({type: 'stray'}, 'nobody')
      for (const [index, message] of messages.entries())
        sender.pubsub.publish(message, index % 3 ? receiver.id : undefined)
      await expect.poll(() => received).toEqual(messages)
    })

    test('outlives a listener that throws, and stops calling one that has left', async () => {
      const member = await network()()
      const left: unknown[] = []
      member.pubsub.subscribe((message) => left.push(message))()
      member.pubsub.subscribe(() => {
        throw new Error('boom')
      })
      const received = inbox(member)
      member.pubsub.publish({type: 'a'})
      await expect.poll(() => received).toHaveLength(1)
      expect(left).toEqual([])
    })

    test('sends what is pending when it closes', async () => {
      const join = network()
      const [sender, receiver] = [await join(), await join()]
      const received = inbox(receiver)
      sender.pubsub.publish({type: 'last'})
      await sender.close()
      await sender.pubsub.close()
      await expect.poll(() => received).toEqual([{type: 'last'}])
    })

    if (!spansProcesses) return

    test('keeps an addressed message from the others, and drops one that is not JSON', async () => {
      const join = network()
      const [sender, bystander] = [await join(), await join()]
      const received = inbox(bystander)
      sender.pubsub.publish({type: 'private'}, sender.id)
      sender.pubsub.publish({type: 'unsendable', size: 1n} as never)
      sender.pubsub.publish({type: 'public'})
      await expect.poll(() => received).toEqual([{type: 'public'}])
    })
  })
}
