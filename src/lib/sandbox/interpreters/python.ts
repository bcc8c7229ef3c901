import {constants, readFileSync} from 'node:fs'

/** Starts Python. It is given no JavaScript object, and its files are in memory. */
export async function open(): Promise<(job: string) => string> {
  // Pyodide reads the flags of files through this, which Node's permission model denies.
  Object.assign(process, {binding: () => ({fs: constants})})
  const {loadPyodide} = await import('pyodide')
  const ignore = (): void => {}
  const pyodide = await loadPyodide({jsglobals: Object.create(null), stdin: () => null, stdout: ignore, stderr: ignore})
  for (const name of ['baton_cleanup', 'baton_compile', 'baton_roots', 'baton_runner']) {
    pyodide.FS.writeFile(`${name}.py`, readFileSync(new URL(`${name}.py`, import.meta.url)))
  }
  const {run} = pyodide.pyimport('baton_runner')
  return (job) => run(job)
}
