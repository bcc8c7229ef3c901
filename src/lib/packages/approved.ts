import {isJsonObject, type Json} from '../support/json.js'

/** Whether the data of an approval's item says yes. */
export function isApproved(json: Json | undefined): boolean {
  return isJsonObject(json) && (isJsonObject(json.data) ? json.data : json).approved === true
}
