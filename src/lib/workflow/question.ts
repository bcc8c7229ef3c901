import type {JsonObject} from '../support/json.js'

/**
 * What a node has asked a person, with its expressions evaluated. It is kept with the run that waits, so that a page
 * shows what the message said.
 */
export type Question =
  | {
      readonly kind: 'approval'
      readonly message: string
      readonly approveLabel: string
      /** Left out when the message has only one button. */
      readonly declineLabel?: string
    }
  | {
      readonly kind: 'text' | 'form'
      readonly message: string
      readonly linkLabel: string
      /** In the shape of a Form Trigger's parameters. */
      readonly form: JsonObject
    }
