import type {Registrar} from '../../engine/trigger.js'
import {patiently} from '../../store/patience.js'
import {findRegistration, removeRegistration, saveRegistration} from '../../store/queries/registrations.js'
import {untilAborted} from '../../support/async.js'
import type {JsonObject} from '../../support/json.js'
import {HeldStaticData} from '../data/static-data.js'
import type {Version} from '../workflows/versions.js'
import type {Keep, KeptTrigger, TriggerParts} from './kept-trigger.js'

const HOOK_MS = 60_000
/** The next version waits for the last one to be taken back, so that is not tried for long. */
const UNREGISTER_TRIES = 3

function registrarsOf(version: Version, keep: Keep): [Registrar, KeptTrigger][] {
  return version
    .triggersOf('call')
    .flatMap(({planned, trigger: {registration}}) => (registration ? [[registration, keep(planned, version)]] : []))
}

/** Tries each of the version's webhooks until it is registered, or no longer wanted. */
export async function register(version: Version, {database}: TriggerParts, keep: Keep): Promise<void> {
  const {workflowId, id: versionId, definition} = version
  const note = async (): Promise<void> => {
    const staticData = JSON.stringify(await new HeldStaticData(workflowId, database).load())
    const registration = {workflowId, versionId, staticData, definition: JSON.stringify(definition)}
    await database.writePatiently(() => saveRegistration(registration))
  }
  const registrars = registrarsOf(version, keep)
  if (registrars.length > 0) await note()
  const registering = registrars.map(async ([registrar, kept]) => {
    for (let failures = 0; failures === 0 || (await kept.backOff(failures)); failures++) {
      try {
        return await callHook(registrar.register, kept).then(note)
      } catch (error) {
        if (failures === 0) await kept.recordFailure(error)
        else kept.warn('is still not registered', error)
      }
    }
  })
  await Promise.all(registering)
}

/** Takes back what any other version of the workflow has registered. */
export async function unregisterOthers(
  workflowId: string,
  current: Version | undefined,
  {database, versions}: TriggerParts,
  keep: Keep,
): Promise<void> {
  const noted = await patiently(() => database.read(() => findRegistration(workflowId)))
  if (!noted || noted.versionId === current?.id) return
  const version = await versions.of({id: noted.versionId, workflowId, createdAt: 0, definition: noted.definition})
  for (const [registrar, kept] of registrarsOf(version, keep)) {
    for (let tries = 1; tries <= UNREGISTER_TRIES; tries++) {
      try {
        await callHook(registrar.unregister, kept, JSON.parse(noted.staticData))
        break
      } catch (error) {
        kept.warn('could not remove its webhook', error)
        if (tries < UNREGISTER_TRIES && !(await kept.backOff(tries))) return
      }
    }
  }
  await database.writePatiently(() => removeRegistration(workflowId))
}

/** A hook is not stopped with its trigger: the id that a service gives a new webhook must not be lost. */
async function callHook(hook: Registrar['register'], kept: KeptTrigger, noted: JsonObject = {}): Promise<void> {
  const context = kept.context()
  const staticData = await context.staticData()
  for (const [key, value] of Object.entries(noted)) staticData[key] ??= value
  const overdue = AbortSignal.timeout(HOOK_MS)
  try {
    await untilAborted(overdue, hook(context, overdue))
    overdue.throwIfAborted()
  } finally {
    await context.saveStaticData()
  }
}
