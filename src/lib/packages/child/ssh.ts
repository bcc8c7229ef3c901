import {type EventEmitter, once} from 'node:events'
import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'

interface SshClient extends EventEmitter {
  connect(options: object): void
  end(): void
}

/** Tunnels for database nodes, made with the package's own `ssh2`. A node's pool ends its tunnel by aborting. */
export function sshHelpers(call: NodeCall): Loose {
  return {
    updateLastUsed() {},
    async getSSHClient(fields: Loose, lifetime?: AbortController) {
      const ssh = call.loader.dependency<{Client: new () => SshClient}>(call.facts.type, 'ssh2')
      if (!ssh) throw call.failure('An SSH tunnel needs the ssh2 package, which this package does not bring')
      const {sshHost: host, sshPort: port, sshUser: username, sshPassword: password, privateKey, passphrase} = fields
      const secret = fields.sshAuthenticateWith === 'privateKey' ? {privateKey, passphrase} : {password}
      await call.begin({label: 'Connecting over SSH', isRepeatable: false})
      const client = new ssh.Client()
      client.on('error', () => lifetime?.abort()).on('close', () => lifetime?.abort())
      if (lifetime) lifetime.signal.addEventListener('abort', () => client.end())
      else call.cleanups.push(() => client.end())
      client.connect({host, port, username, ...secret})
      await once(client, 'ready')
      return client
    },
  }
}
