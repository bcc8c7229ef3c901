import {existsSync} from 'node:fs'
import {mkdir, mkdtemp, rm, writeFile} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import type {NodeSettings} from '../config/nodes.js'
import {isFromN8n, withTestedVersion} from '../nodes/packages.js'
import {BatonError, messageOf} from '../support/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../support/json.js'
import type {Logger} from '../support/log.js'
import {HostPool} from './host-pool.js'
import {dependenciesOf, type InstalledPackage, installedPackages, readJson} from './installed.js'
import {Inventory} from './inventory.js'
import {type NpmOptions, npm} from './npm.js'

/** The manifests of n8n's own packages only point at a file. */
const N8N_LICENSE =
  "n8n's Sustainable Use License: for your own business, or personal or non-commercial use (https://docs.n8n.io/sustainable-use-license/)"

const TARBALL = /\.(tgz|tar\.gz|tar)$/i

export interface Release {
  readonly name: string
  readonly version: string
  readonly license: string
}

export interface Offer extends Release {
  /** What npm is asked for: the very version whose licence was shown. */
  readonly spec: string
}

export interface PackageSummary extends Release {
  readonly nodes: number
  readonly credentialTypes: number
}

function licenseOf(name: string, declared: unknown): string {
  if (isFromN8n(name)) return N8N_LICENSE
  return typeof declared === 'string' ? declared : 'none declared'
}

function summaryOf({name, version, license, nodes, credentials}: InstalledPackage): PackageSummary {
  return {name, version, license: licenseOf(name, license), nodes: nodes.length, credentialTypes: credentials.length}
}

/** A range gives every version that it allows, the newest last. */
async function manifestOf(spec: string, options?: NpmOptions): Promise<Json | undefined> {
  return [await npm(['view'], [spec, 'name', 'version', 'license'], options)].flat().at(-1)
}

/** `npm view` reads no tarball, but a lock file that is made for one says the same, and nothing is unpacked for it. */
async function manifestInTarball(spec: string, options?: NpmOptions): Promise<Json | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-package-'))
  try {
    await writeFile(join(folder, 'package.json'), '{}')
    const flags = ['--package-lock', '--package-lock-only', '--lockfile-version=3', '--save', '--ignore-scripts']
    await npm(['install', `--prefix=${folder}`, '--no-engine-strict', '--legacy-peer-deps', ...flags], [spec], options)
    const [name] = dependenciesOf(folder)
    const locked = readJson<{packages: Record<string, JsonObject>}>(folder, 'package-lock.json')?.packages
    return name && {...locked?.[`node_modules/${name}`], name}
  } finally {
    await rm(folder, {recursive: true, force: true})
  }
}

/** Installs and removes node packages in the folder that BATON_PACKAGES names. */
export class PackageManager {
  private readonly folder: string

  constructor(private readonly settings: NodeSettings) {
    this.folder = settings.packages
  }

  list(): PackageSummary[] {
    return installedPackages(this.folder).map(summaryOf)
  }

  /** What a name, a name with a version, a folder or a tarball would install. None of its code runs. */
  async lookUp(wanted: string, options?: NpmOptions): Promise<Offer> {
    const spec = withTestedVersion(wanted)
    const found = await (TARBALL.test(spec) ? manifestInTarball : manifestOf)(spec, options)
    if (!isJsonObject(found)) throw new BatonError('notFound', 'no-package', `npm knows no package ${spec}.`)
    const [name, version] = [`${found.name}`, `${found.version}`]
    const isFromRegistry = spec === name || spec.startsWith(`${name}@`)
    return {name, version, license: licenseOf(name, found.license), spec: isFromRegistry ? `${name}@${version}` : spec}
  }

  /** A package that is new here, and holds no nodes or cannot be loaded, is taken out again. */
  async install(
    offers: readonly Offer[],
    log: Logger,
    options: NpmOptions & {scripts: boolean},
  ): Promise<PackageSummary[]> {
    const manifest = join(this.folder, 'package.json')
    await mkdir(this.folder, {recursive: true, mode: 0o700})
    if (!existsSync(manifest)) await writeFile(manifest, '{"private": true}\n')
    const before = dependenciesOf(this.folder)
    const flags = ['--save-exact', '--install-links', '--no-engine-strict', `--ignore-scripts=${!options.scripts}`]
    // Without this, npm 12 runs only the scripts of packages that were approved by name. Earlier ones pass it over.
    if (options.scripts) flags.push('--dangerously-allow-all-scripts')
    await npm(
      ['install', `--prefix=${this.folder}`, ...flags],
      offers.map(({spec}) => spec),
      options,
    )

    const verdicts = await Promise.all(offers.map(async ({name}) => ({name, fault: await this.faultOf(name, log)})))
    const faulty = verdicts.filter(({fault}) => fault)
    const unwanted = faulty.map(({name}) => name).filter((name) => !before.includes(name))
    if (unwanted.length > 0) await this.remove(unwanted)
    if (faulty.length > 0) {
      throw new BatonError('failed', 'broken-package', faulty.map(({name, fault}) => `${name} ${fault}`).join('; '))
    }
    return this.list().filter(({name}) => offers.some((offer) => offer.name === name))
  }

  assertInstalled(names: readonly string[]): void {
    const missing = names.find((name) => !dependenciesOf(this.folder).includes(name))
    if (missing)
      throw new BatonError('notFound', 'no-package', `The package ${missing} is not installed in ${this.folder}.`)
  }

  async remove(names: readonly string[], options?: NpmOptions): Promise<void> {
    await npm(['uninstall', `--prefix=${this.folder}`, '--install-links', '--ignore-scripts'], names, options)
  }

  private async faultOf(name: string, log: Logger): Promise<string | undefined> {
    const installed = installedPackages(this.folder).find((each) => each.name === name)
    if (!installed) return 'is not a package of n8n nodes: its package.json has no "n8n" field'
    const hosts = new HostPool(this.settings, log)
    try {
      await Inventory.of(installed, hosts)
      return undefined
    } catch (error) {
      return `cannot be loaded: ${messageOf(error)}`
    } finally {
      await hosts.close()
    }
  }
}
