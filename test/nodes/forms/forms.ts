import {randomUUID} from 'node:crypto'
import {type Instance, nodes, outputOf} from '../../helpers/instance.js'

export const field = (fieldLabel: string, fieldType = 'text', more = {}) => ({fieldLabel, fieldType, ...more})
export const sizes = {fieldOptions: {values: [{option: 'S'}, {option: 'M'}, {option: '<L>'}]}}
export const required = {requiredField: true}

export const ask = (name: string, more = {}) =>
  nodes.node(name, 'wait', 1.1, {
    resume: 'form',
    responseMode: 'lastNode',
    formFields: {values: [field(name, 'text', required)]},
    ...more,
  })

export const formPage = (name: string, values: object[], more = {}) =>
  nodes.node(name, 'form', 2.5, {formFields: {values}, ...more})
export const ending = (more = {}) =>
  nodes.node('End', 'form', 2.5, {operation: 'completion', completionTitle: 'All done', ...more})

export function formsOn(instance: Instance) {
  async function publish(values: object[], more = {}, later: object[] = [], version = 2.3, settings = {}) {
    const path = randomUUID()
    const trigger = nodes.node('Form', 'formTrigger', version, {path, formFields: {values}, ...more})
    const workflow = await instance.deploy([trigger, ...later], settings)
    const answers = async () => outputOf((await workflow.reach('success'))[0], 'Form')[0]
    return {...workflow, path, url: `${instance.url}/form/${path}`, answers}
  }

  async function pause(...waits: object[]) {
    const link = nodes.set('{url: $execution.resumeFormUrl}', 'Link')
    const workflow = await instance.deploy([nodes.hook('onReceived'), link, ...waits], {saveDataErrorExecution: 'none'})
    await workflow.call()
    return {workflow, url: outputOf((await workflow.reach('waiting'))[0], 'Link')[0].url}
  }

  return {publish, pause}
}
