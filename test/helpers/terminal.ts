import {stripVTControlCharacters} from 'node:util'
import {spawn} from '@lydell/node-pty'
import {onTestFinished} from 'vitest'
import {BIN, type Instance, until} from './instance.js'

/** A program in a real pseudo-terminal, with the instance's settings. */
export function openTerminal(instance: Instance, program: string, args: string[], env: object = {}) {
  const options = {name: 'xterm-256color', cols: 140, rows: 40, cwd: instance.home, env: {...instance.env, ...env}}
  const pty = spawn(program, args, options)
  let isAlive = true
  const terminal = {
    /** With its escape sequences. */
    raw: '',
    get text() {
      return stripVTControlCharacters(terminal.raw).replaceAll('\r', '')
    },
    exited: new Promise<number>((resolve) =>
      pty.onExit(({exitCode}) => {
        isAlive = false
        resolve(exitCode)
      }),
    ),
    type: (keys: string) => pty.write(keys),
    shows: (wanted: string | RegExp) =>
      until(() => (typeof wanted === 'string' ? terminal.text.includes(wanted) : wanted.test(terminal.text))).catch(
        () => {
          throw new Error(`The terminal never showed ${wanted}:\n${terminal.text}`)
        },
      ),
  }
  pty.onData((text) => {
    terminal.raw += text
  })
  onTestFinished(() => void (isAlive && pty.kill('SIGKILL')))
  return terminal
}

export function onTerminal(instance: Instance, args: string[], env?: object) {
  return openTerminal(instance, process.execPath, [BIN, ...args], env)
}
