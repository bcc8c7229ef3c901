import type {Job} from '../job-queue.js'
import type {BullQueue} from './bull.js'

/** Each priority has this many turns in Bull's order, and all priorities together still fit a double exactly. */
const TURNS = 2 ** 40

/**
 * Gives each job the turn after its workflow's last, but none before the turn that is being served. The hash holds each
 * workflow's last turn, and under the bare priority the latest of all, which is where an empty queue stands.
 */
const NEXT_TURNS = `local stored, serving, turns = {}, {}, {}
local function last(field)
  stored[field] = stored[field] or tonumber(redis.call('HGET', KEYS[2], field) or 0)
  return stored[field]
end
for index = 1, #ARGV, 2 do
  local priority, line = ARGV[index], ARGV[index] .. ':' .. ARGV[index + 1]
  if not serving[priority] then
    local base = priority * ${TURNS}
    local first = redis.call('ZRANGEBYSCORE', KEYS[1], base, base + ${TURNS - 1}, 'WITHSCORES', 'LIMIT', 0, 1)[2]
    serving[priority] = first and first - base or last(priority)
  end
  stored[line] = math.max(serving[priority], last(line) + 1)
  stored[priority] = math.max(stored[line], last(priority))
  turns[#turns + 1] = stored[line]
end
for field, turn in pairs(stored) do redis.call('HSET', KEYS[2], field, turn) end
return turns`

/** Bull knows only priorities, so workflows take turns by the low digits of the one that it is given. */
export async function ranksOf(jobs: readonly Job[], bull: BullQueue): Promise<number[]> {
  const keys = [bull.toKey('priority'), bull.toKey('turns')]
  const lines = jobs.flatMap(({priority, workflowId}) => [`${priority}`, workflowId])
  const turns = (await bull.client.eval(NEXT_TURNS, keys.length, keys.concat(lines))) as number[]
  return jobs.map(({priority}, index) => priority * TURNS + (turns[index] as number))
}
