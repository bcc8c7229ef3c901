import {expect, test} from 'vitest'
import {runNode} from '../../helpers/workflows.js'

test.each([
  [{errorMessage: '=No {{ $json.what }}'}, 'No stock'],
  [{errorType: 'errorObject', errorObject: '{"message": "Refused", "code": 4}'}, 'Refused'],
  [{errorType: 'errorObject', errorObject: '{"description": "Why"}'}, 'Why'],
  [{errorType: 'errorObject', errorObject: '{"code": 4}'}, 'Error: {"code":4}'],
])('%j fails with "%s"', async (parameters, message) => {
  await expect(runNode('stopAndError', parameters, [{what: 'stock'}])).rejects.toMatchObject({message})
})
