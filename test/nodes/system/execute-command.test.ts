import {expect, test} from 'vitest'
import {executeCommand} from '../../../src/lib/nodes/system/execute-command.js'
import {serve, withoutClaim} from '../../helpers/outside.js'
import {catalogue, execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

async function run(parameters, input = [{}], host = {}) {
  const definition = workflow([node('Run', 'executeCommand', parameters)], ['Start > Run'])
  const {json, error} = await execute(definition, {types: [executeCommand], items: itemsOf(...input), host})
  return error ?? json('Run')
}

test('it is off by default', async () => {
  expect(await catalogue.load(executeCommand.type)).toBeUndefined()
})

test('a command runs once, or for each item', async () => {
  const [command, input] = ['=echo {{ $json.n }}; echo warning >&2', [{n: 1}, {n: 2}]]
  expect(await run({command}, input)).toEqual([{exitCode: 0, stdout: '1', stderr: 'warning'}])
  expect(await run({command, executeOnce: false}, input)).toMatchObject([{stdout: '1'}, {stdout: '2'}])
})

test('a failure gives the exit code, and a lost claim runs nothing', async () => {
  expect(await run({command: 'exit 3'})).toMatchObject({description: 'It ended with exit code 3.'})
  expect(await run({command: 'exit 3'}, [{}], withoutClaim)).toMatchObject({message: 'The claim is lost'})
})

test("the documented safe form keeps a user's text as text", async () => {
  const text = `'; echo $(echo run) "`
  const command = `=printf %s "$(printf %s '{{ $json.text.base64Encode() }}' | base64 -d)"`
  expect(await run({command}, [{text}])).toMatchObject([{stdout: text}])
})

test('a stop ends what the shell has started', async () => {
  const stop = new AbortController()
  const {url} = await serve(() => new Promise(() => stop.abort()))
  // The child holds the output open, so the node can only end once the child has.
  const command = `"${process.execPath}" -e "fetch('${url}')" & wait`
  expect(await run({command}, [{}], {signal: stop.signal})).toMatchObject({description: 'It ended with SIGKILL.'})
})
