import type {SendMailOptions, Transporter} from 'nodemailer'
import {z} from 'zod'
import {answerLinkOf} from '../../engine/answer-links.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {Effect, Files} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {mapItemsAsync, tolerate} from '../shared/each-item.js'
import {fileOf} from '../shared/item-file.js'
import {anything, flag, missing, names} from '../shared/parameters.js'

/** An expression may give a list of addresses, or an object, which must never be read as nodemailer's `{path}`. */
const text = anything().transform((value) =>
  typeof value === 'object' && !Array.isArray(value) && value !== null ? JSON.stringify(value) : `${value ?? ''}`,
)

const parametersOf = (version: number) =>
  // The parameters of Send and Wait pass unchecked, to be read as those of any node that asks.
  z.looseObject({
    fromEmail: text,
    toEmail: text,
    subject: text,
    text,
    html: text,
    emailFormat: z.enum(['text', 'html', 'both']).default(version === 1 ? 'both' : version === 2 ? 'text' : 'html'),
    options: z
      .looseObject({
        ccEmail: text,
        bccEmail: text,
        replyTo: text,
        attachments: names(),
        fileAttachments: names(),
        allowUnauthorizedCerts: flag(false),
      })
      .prefault({}),
  })

type Parameters = z.output<ReturnType<typeof parametersOf>>

const credentialSchema = z.object({
  host: z.string().min(1),
  port: z.coerce.number().default(465),
  hostName: z.string().optional(),
  user: z.string().default(''),
  password: z.string().default(''),
  secure: z.boolean().default(true),
  disableStartTls: z.boolean().default(false),
})

const SENDING: Effect = {label: 'Sending an email', isRepeatable: false}

export const emailSend = defineNode({
  type: 'n8n-nodes-base.emailSend',
  versions: [1, 2, 2.1],
  parameters: parametersOf,
  translate({typeVersion, parameters}) {
    const {ccEmail, bccEmail, attachments: fileAttachments, options} = parameters
    if (typeVersion > 1) return parameters
    return {...parameters, options: {...(options as JsonObject), ccEmail, bccEmail, fileAttachments}}
  },
  issues: (node) => missing(node, 'fromEmail', 'toEmail'),
  async run(context) {
    const {node, host, effects} = context
    if (node.parameters.operation === 'sendAndWait') return sendAndWait(context)
    const output = await mapItemsAsync(context, async (item, index) => {
      const given = context.parameters.forItem(index)
      const transport = await transportFor(await host.credentials.get(node, 'smtp', {itemIndex: index}), given)
      const message = await mailOf(given, item, host.files)
      return {json: await effects.perform(index, SENDING, () => send(message, transport))}
    })
    return {outputs: [output]}
  },
})

/** One mail goes out, for the first item. */
async function sendAndWait(context: NodeContext<Parameters>): Promise<NodeResult> {
  const {node, host, effects, scope} = context
  const [{prepareAsking}, {questionMail}] = await Promise.all([
    import('../questions/asking.js'),
    import('./question-mail.js'),
  ])
  try {
    const {question, waiting} = prepareAsking(context)
    const given = context.parameters.forItem(0)
    const transport = await transportFor(await host.credentials.get(node, 'smtp'), given)
    const body = questionMail(question, answerLinkOf(scope))
    const message = {from: given.fromEmail, to: given.toEmail, subject: given.subject, ...body}
    await effects.perform(0, SENDING, () => send(message, transport))
    return waiting
  } catch (error) {
    return {outputs: [[{json: {error: tolerate(context, error, 0).message}}]]}
  }
}

async function send(message: SendMailOptions, transport: Transporter): Promise<JsonObject> {
  const receipt = await transport.sendMail(message).catch((cause) => {
    throw new NodeOperationError(`The email was not sent: ${messageOf(cause)}`, {cause})
  })
  return JSON.parse(JSON.stringify(receipt))
}

async function transportFor(credential: JsonObject, {options}: Parameters): Promise<Transporter> {
  const {data, error} = credentialSchema.safeParse(credential)
  if (!data) throw new NodeOperationError(`The SMTP credential is not complete: ${z.prettifyError(error)}`)
  const {host, port, hostName, user, password, secure, disableStartTls} = data
  return (await import('nodemailer')).createTransport({
    host,
    port,
    secure,
    name: hostName || undefined,
    ignoreTLS: !secure && disableStartTls,
    auth: user || password ? {user, pass: password} : undefined,
    tls: {rejectUnauthorized: !options.allowUnauthorizedCerts},
    disableFileAccess: true,
    disableUrlAccess: true,
  })
}

async function mailOf(given: Parameters, item: Item, files: Files): Promise<SendMailOptions> {
  const {emailFormat, options} = given
  const attach = async (name: string, cid?: string): Promise<NonNullable<SendMailOptions['attachments']>[number]> => {
    const file = fileOf(item, name, 'options.attachments')
    return {filename: file.fileName || 'unknown', contentType: file.mimeType, content: await files.read(file), cid}
  }
  // As in n8n, an item without any file is sent without attachments.
  const attachments = item.binary
    ? [...options.attachments.map((name) => attach(name, name)), ...options.fileAttachments.map((name) => attach(name))]
    : []
  return {
    from: given.fromEmail,
    to: given.toEmail,
    cc: options.ccEmail,
    bcc: options.bccEmail,
    replyTo: options.replyTo,
    subject: given.subject,
    text: emailFormat === 'html' ? undefined : given.text,
    html: emailFormat === 'text' ? undefined : given.html,
    attachments: await Promise.all(attachments),
  }
}
