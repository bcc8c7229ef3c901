/** All that is needed to make the links by which a person answers one pause. It is plain JSON. */
export interface AnswerLink {
  readonly url: string
}
