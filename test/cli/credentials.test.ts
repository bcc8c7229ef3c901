import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes, startMock} from '../helpers/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.served(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const baton = (line: string, env = {}) => instance.command(line.split(' '), {env})
const named = async (name: string) =>
  JSON.parse((await baton('credentials:list --json')).stdout).filter((each) => each.name === name)

function callWith(name: string) {
  const node = mock.node(name)
  const parameters = {...node.parameters, authentication: 'genericCredentialType', genericAuthType: 'httpHeaderAuth'}
  return {...node, parameters, credentials: {httpHeaderAuth: {id: 'of-another-instance', name}}}
}

test('a workflow from another instance finds a credential by name, and an update keeps its other fields', async () => {
  const set = (flags: string, KEY: string) => baton(`credentials:set Shop ${flags}--from-env value=KEY`, {KEY})
  expect((await set('--type httpHeaderAuth --field name=X-Key ', 'old')).stdout).toContain('Created')
  const workflow = await instance.deploy([nodes.hook(), callWith('Shop')])
  await workflow.call()
  expect((await set('', '=a{{b')).stdout).toContain('Updated')
  expect((await set('', '=a{{b')).stdout).toContain('Nothing changed')
  await workflow.call()
  expect(mock.hits('Shop').map(({headers}) => headers['x-key'])).toEqual(['old', '=a{{b'])
  expect(await named('Shop')).toHaveLength(1)
})

test('text becomes the number, switch or choice that its field holds', async () => {
  await baton(
    'credentials:set Orders --type postgres --field port=6543 --field ssl=require --field sshTunnel=no --field user=007',
  )
  const {deployment, credentials} = instance.running.core
  const row = deployment.current.credentials.find(({name}) => name === 'Orders')
  expect(credentials.open(row)).toEqual({port: 6543, ssl: 'require', sshTunnel: false, user: '007'})
})

test.each([
  ['--type httpBeererAuth --from-env token=KEY', 'Did you mean "httpBearerAuth"?'],
  ['--type googleSheetsOAuth2Api --from-env token=KEY', 'packages:install'],
  ['--type httpBearerAuth --from-env tokn=KEY', 'Did you mean "token"?'],
  ['--type httpBearerAuth --from-env token=UNSET', 'UNSET, for the field token, is empty'],
  ['--type httpBearerAuth --from-env token=s3cret', 'with no $'],
  ['--type httpBearerAuth --field token=s3cret', 'is a secret'],
  ['--type postgres --from-env port=KEY', 'port must be a number'],
  ['--type postgres --from-env ssl=KEY', 'one of allow, disable'],
  ['--type httpBearerAuth', 'Give the fields'],
  ['--from-env token=KEY', '--type'],
])('%s is refused, and no secret is quoted', async (flags, cause) => {
  const {code, stderr} = await baton(`credentials:set Wrong ${flags}`, {KEY: 's3cret'})
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)])
  expect(stderr).not.toContain('s3cret')
  expect(await named('Wrong')).toEqual([])
})

test('deleting names the published workflows that use the credential', async () => {
  await baton('credentials:set Gone --type httpHeaderAuth --field name=X-Key')
  const {id} = await instance.deploy([nodes.hook(), callWith('Gone')])
  await instance.create([nodes.hook(), callWith('Gone')])
  const {stdout, stderr} = await baton('credentials:delete Gone --json')
  expect(JSON.parse(stdout).usedBy).toEqual([{id, name: expect.any(String)}])
  expect(stderr).toContain('1 published workflow will fail without it')
  expect(await named('Gone')).toEqual([])
})

test('a name that two types share must be given as an id', async () => {
  await baton('credentials:set Twin --type httpHeaderAuth --field name=a')
  expect((await baton('credentials:set Twin --type httpQueryAuth --field name=a')).stderr).toContain('of the same name')
  expect((await baton('credentials:delete Twin')).stderr).toContain('Give an id')
  expect((await baton(`credentials:delete ${(await named('Twin'))[0].id}`)).code).toBe(0)
})
