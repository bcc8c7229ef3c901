import {createRequire} from 'node:module'
import {type Job, keyOf} from '../job-queue.js'
import type {BullQueue} from './bull.js'

/** Each priority has this many turns in Bull's order, and all priorities together still fit a double exactly. */
const TURNS = 2 ** 40
/** Those of Bull's own script for adding a job, and then ours. */
const KEYS = ['wait', 'paused', 'meta-paused', 'id', 'delayed', 'priority', 'turns']
const bullScript: {content: string} = createRequire(import.meta.url)('bull/lib/scripts/addJob-6.js')

/**
 * Gives each job the turn after its workflow's last, but none before the turn that is being served. The hash holds each
 * workflow's last turn, and under the bare priority the latest of all, which is where an empty queue stands.
 */
const ADD_IN_TURNS = `local function addJob(ARGV)
${bullScript.content}
end
local prefix, token, now = ARGV[1], ARGV[2], ARGV[3]
local options = cmsgpack.pack('{"removeOnComplete":true,"removeOnFail":true}')
local stored, serving = {}, {}
local function last(field)
  stored[field] = stored[field] or tonumber(redis.call('HGET', KEYS[7], field) or 0)
  return stored[field]
end
for index = 4, #ARGV, 4 do
  local priority, workflow, id, data = unpack(ARGV, index, index + 3)
  local base, line = priority * ${TURNS}, priority .. ':' .. workflow
  if not serving[priority] then
    local first = redis.call('ZRANGEBYSCORE', KEYS[6], base, base + ${TURNS - 1}, 'WITHSCORES', 'LIMIT', 0, 1)[2]
    serving[priority] = first and first - base or last(priority)
  end
  stored[line] = math.max(serving[priority], last(line) + 1)
  stored[priority] = math.max(stored[line], last(priority))
  addJob({prefix, id, '__default__', data, options, now, 0, 0, base + stored[line], 'LPUSH', token, '', '', ''})
end
for field, turn in pairs(stored) do redis.call('HSET', KEYS[7], field, turn) end`

/**
 * Bull knows only priorities, so workflows take turns by the low digits of the one that it is given. Its script runs
 * within ours, as a round trip between the two would cost an eighth of the queue's throughput.
 */
export async function addInTurns(jobs: readonly Job[], bull: BullQueue): Promise<void> {
  const keys = KEYS.map((name) => bull.toKey(name))
  const entries = jobs.flatMap((job) => [`${job.priority}`, job.workflowId, keyOf(job), JSON.stringify(job)])
  await bull.client.eval(ADD_IN_TURNS, keys.length, keys.concat(bull.toKey(''), bull.token, `${Date.now()}`, entries))
}
