import {expect, test} from 'vitest'
import {variablesRead} from '../../src/lib/expressions/variables-read.js'

test.each([
  [{url: '={{ $vars.SHOP }}/x/{{ $vars["PATH"].trim() }}'}, ['SHOP', 'PATH']],
  [{deep: [{value: '={{ {a: $vars.A} }}'}]}, ['A']],
  [{url: 'not an expression: {{ $vars.SHOP }}', text: '=outside a block: $vars.SHOP'}, []],
  [{a: '={{ $vars.A ?? 1 }}{{ $vars.B || $vars.C }}{{ $vars.D?.trim() }}{{ $vars.E === "on" }}'}, ['C']],
  [{a: '={{ $vars[$json.key] }}{{ $vars.A + }}'}, []],
  [{jsCode: '// $vars.OLD\nif ($vars.DEBUG) log($vars.DEBUG)\nreturn await f($vars.RATE, "$vars.TEXT")'}, ['RATE']],
  [{language: 'pythonNative', jsCode: '$vars.STALE', pythonCode: '# _vars["OLD"]\nx = _vars["RATE"]'}, ['RATE']],
])('%j needs the variables %j', (parameters, names) => {
  expect(variablesRead(parameters)).toEqual(names)
})
