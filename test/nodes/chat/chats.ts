import {chatTrigger} from '../../helpers/clients.js'
import {type Instance, nodes} from '../../helpers/instance.js'

export const STREAMING = {options: {responseMode: 'streaming'}}
export const answers = nodes.set('{output: $json.sessionId + " said " + $json.chatInput}')

export async function publish(instance: Instance, parameters: object, rest: object[]) {
  const trigger = chatTrigger(parameters)
  return {...(await instance.deploy([trigger, ...rest])), url: `${instance.url}/webhook/${trigger.webhookId}/chat`}
}
