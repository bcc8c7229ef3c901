import {messageOf} from '../../support/errors.js'
import type {Upgrades} from '../server.js'
import type {ChatSockets, SocketParts} from './sockets.js'

/** Takes the WebSockets at `/chat`. Only a process that is asked for one loads what serves them. */
export function chatUpgrades(parts: SocketParts): Upgrades {
  let loading: Promise<ChatSockets> | undefined
  return {
    wants: ({url = '', headers}) => url.split('?', 1)[0] === '/chat' && headers.upgrade?.toLowerCase() === 'websocket',
    take(request, connection, head) {
      loading ??= import('./sockets.js').then(({ChatSockets}) => new ChatSockets(parts))
      loading
        .then((sockets) => sockets.open(request, connection, head))
        .catch((error) => {
          parts.log.error(`A chat's socket cannot be served: ${messageOf(error)}`)
          connection.destroy()
        })
    },
  }
}
