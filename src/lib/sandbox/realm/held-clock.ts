// Loading this module stops the realm's clock, for Luxon too. Only tests and replays load it.

/** Code that has asked this often is waiting for the time to pass, so from then on each look takes a millisecond. */
const PATIENT_READS = 1_000_000

let time = 0
let reads = 0

const now = (): number => time + Math.max(0, ++reads - PATIENT_READS)

Date.now = now
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (Real, given, target) => Reflect.construct(Real, given.length > 0 ? given : [now()], target),
  apply: (Real) => new Real(now()).toString(),
})

/** Sets the clock to the time with which the input starts, and gives the rest. */
export function takeTime(input: string): string {
  time = Number.parseInt(input, 10)
  reads = 0
  return input.slice(input.indexOf('{'))
}
