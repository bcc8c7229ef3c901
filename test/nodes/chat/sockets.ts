import {once} from 'node:events'
import {onTestFinished} from 'vitest'
import {WebSocket} from 'ws'
import {ai} from '../../helpers/clients.js'
import {call, type Instance, until} from '../../helpers/instance.js'
import {publish} from './chats.js'

export const RESPONSE_NODES = {mode: 'hostedChat', options: {responseMode: 'responseNodes'}}
export const TWO_BUTTONS = {
  approvalOptions: {values: {approvalType: 'double', approveLabel: 'Yes', disapproveLabel: 'No'}},
}

export const tell = (name: string, message = name, more = {}) => ai(name, 'chat', 1.3, {message, ...more})
export const ask = (name: string, more = {}) => tell(name, `${name}?`, {operation: 'sendAndWait', ...more})
export const approval = (name: string, more = {}) => ask(name, {responseType: 'approval', ...TWO_BUTTONS, ...more})

export const messageOf = (chatInput: string) => ({action: 'sendMessage', sessionId: 's', chatInput})

/** Publishes a chat with these nodes, and sends it a first message. */
export async function begin(instance: Instance, rest: object[]) {
  const chat = await publish(instance, RESPONSE_NODES, rest)
  return {...chat, started: (await call(chat.url, {json: messageOf('hi')})).body}
}

/** A widget's socket. `heard` leaves out the frames that only keep it alive or say that the workflow is busy. */
export async function openSocket(url: string, {executionId, resumeToken}, options = {}) {
  const query = new URLSearchParams({sessionId: 's', executionId, isPublic: 'true', token: resumeToken})
  const socket = new WebSocket(`${url.replace('http', 'ws')}/chat?${query}`, options)
  const frames: string[] = []
  socket.on('message', (data) => frames.push(`${data}`))
  const closed = new Promise((resolve) => socket.once('close', (code, reason) => resolve([code, `${reason}`])))
  await once(socket, 'open')
  onTestFinished(() => socket.terminate())
  const heard = () => frames.filter((frame) => !frame.startsWith('n8n|'))
  return {
    socket,
    frames,
    closed,
    heard,
    /** Gives the message with this number, counted from 1. */
    hears: (count: number) => until(() => heard()[count - 1]),
    reply: (chatInput: string, more = {}) => socket.send(JSON.stringify({...messageOf(chatInput), ...more})),
  }
}

export const BROWSER = 'Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0'

/** Follows the link of a frame's button, as the widget does. */
export function press(frame: string, label: string) {
  const {link} = JSON.parse(frame).buttons.find(({text}) => text === label)
  return call(link, {method: 'GET', headers: {'user-agent': BROWSER}})
}
