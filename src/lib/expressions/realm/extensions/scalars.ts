import {ExtensionError, type Extensions, fromEpoch, nothing} from './shared.js'

const round = (value: number, decimals: number = 0): number => Number(value.toFixed(decimals))

function remainderOfTwo(value: number, method: string): number {
  if (!Number.isInteger(value)) throw new ExtensionError(`${method}() is only callable on integers`)
  return Math.abs(value % 2)
}

const EMPTINESS: Extensions<number | boolean> = {isEmpty: (value) => !value, isNotEmpty: (value) => Boolean(value)}

export const NUMBERS: Extensions<number> = {
  ...EMPTINESS,
  abs: Math.abs,
  ceil: Math.ceil,
  floor: Math.floor,
  round,
  format(value, locale: string = 'en-US', options?: Intl.NumberFormatOptions) {
    try {
      return new Intl.NumberFormat(locale, options).format(value)
    } catch {
      return String(value)
    }
  },
  isEven: (value) => remainderOfTwo(value, 'isEven') === 0,
  isOdd: (value) => remainderOfTwo(value, 'isOdd') === 1,
  isInteger: Number.isInteger,
  toBoolean: (value) => value !== 0,
  toInt: (value) => round(value),
  toFloat: (value) => value,
  toDateTime: fromEpoch,
}

export const BOOLEANS: Extensions<boolean> = {
  ...EMPTINESS,
  toBoolean: (value) => value,
  toInt: Number,
  toFloat: Number,
  toNumber: Number,
  toDateTime: nothing,
}
