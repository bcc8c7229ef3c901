import {lookup} from 'node:dns'
import {BlockList, isIP, type LookupFunction} from 'node:net'

/** What N8N_SSRF_PROTECTION_ENABLED keeps requests from: loopback, private, link-local and other special ranges. */
const INTERNAL = new BlockList()
for (const range of [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
  '::/127',
  'fc00::/7',
  'fe80::/10',
  'ff00::/8',
]) {
  const [address = '', bits] = range.split('/')
  INTERNAL.addSubnet(address, Number(bits), familyOf(address))
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4'
}

function blocked(host: string): Error {
  return new Error(`${host} is an internal address, and N8N_SSRF_PROTECTION_ENABLED forbids those`)
}

/** The address that is checked is the one that is connected to, so a name cannot change its answer in between. */
export const lookUpExternal: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, {...options, all: true}, (error, found) => {
    const first = found?.[0]
    if (error || !first) callback(error, '')
    else if (found.some(({address}) => INTERNAL.check(address, familyOf(address)))) callback(blocked(hostname), '')
    else if (options.all) callback(null, found)
    else callback(null, first.address, first.family)
  })
}

export function assertExternal(url: URL): void {
  const host = url.hostname.replace(/^\[|]$/g, '')
  if (isIP(host) && INTERNAL.check(host, familyOf(host))) throw blocked(host)
}
