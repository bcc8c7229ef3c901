import {mkdirSync, writeFileSync} from 'node:fs'
import {dirname, join} from 'node:path'
import {expect} from 'vitest'
import {chain, type Instance} from '../helpers/instance.js'

/** Ways to run commands that say, when they fail, what the command printed. */
export function operatorOf(instance: Instance) {
  const ok = async (args: string[], options?: Parameters<Instance['command']>[1]) => {
    const result = await instance.command(args, options)
    expect(result.code, `${args.join(' ')}: ${result.stderr}`).toBe(0)
    return result.stdout.trimEnd()
  }
  return {
    /** Gives stdout. */
    ok,
    json: async (...args: string[]) => JSON.parse(await ok([...args, '--json'])),
    /** A refusal has this exit code, one line on stderr, and nothing on stdout. */
    async refuses(
      args: string[],
      code: number,
      message: string | RegExp,
      options?: Parameters<Instance['command']>[1],
    ) {
      const result = await instance.command(args, options)
      expect(result, args.join(' ')).toEqual({code, stdout: '', stderr: expect.stringMatching(/^.+\n$/)})
      expect(result.stderr).toMatch(message)
    },
    /** Writes a file in the folder where commands run, and gives its name. */
    file(name: string, content: unknown) {
      mkdirSync(dirname(join(instance.home, name)), {recursive: true})
      writeFileSync(
        join(instance.home, name),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      )
      return name
    },
    /** Stores and publishes a workflow with this name, through the API. */
    async deployAs(name: string, nodes: object[], settings?: object) {
      const {id} = await instance.must('POST', '/workflows', {...chain(nodes, settings), name})
      await instance.must('POST', `/workflows/${id}/publish`)
      return id as string
    },
    async start(workflowId: string, input: object = {}) {
      return (await instance.must('POST', `/workflows/${workflowId}/run`, {input})).executionId as string
    },
    reaches: (id: string, status: string) =>
      expect.poll(async () => (await instance.must('GET', `/executions/${id}`)).status).toBe(status),
  }
}

/** As Windows saves it: with a byte-order mark, CRLF line ends, and blank lines around it. */
export function asSaved(value: unknown) {
  return `\ufeff\r\n${JSON.stringify(value, null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`
}
