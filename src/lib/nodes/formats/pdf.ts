import {createRequire} from 'node:module'
import {dirname} from 'node:path'
import {getDocumentProxy, getResolvedPDFJS} from 'unpdf'
import type {JsonObject} from '../../support/json.js'

export interface PdfOptions {
  readonly joinPages: boolean
  /** Zero means all. */
  readonly maxPages: number
  readonly password: string
}

type Document = Awaited<ReturnType<typeof getDocumentProxy>>

/**
 * East Asian fonts name their characters through these maps, which are all that is used of pdfjs-dist.
 * unpdf finds them too, but gives PDF.js a URL where it needs a path.
 */
const CHARACTER_MAPS = `${dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'))}/cmaps/`

export async function readPdf(file: Buffer, {joinPages, maxPages, password}: PdfOptions): Promise<JsonObject> {
  const document = await getDocumentProxy(new Uint8Array(file), {
    password,
    verbosity: 0,
    cMapUrl: CHARACTER_MAPS,
    cMapPacked: true,
  })
  try {
    const {numPages} = document
    const pages: string[] = []
    while (pages.length < Math.min(numPages, maxPages || numPages)) pages.push(await textOf(document, pages.length + 1))
    const {info, metadata} = await document.getMetadata()
    return {
      numpages: numPages,
      numrender: numPages,
      info: JSON.parse(JSON.stringify(info, (_, value) => (value instanceof Map ? Object.fromEntries(value) : value))),
      metadata: metadata ? Object.fromEntries(metadata) : undefined,
      text: joinPages ? pages.join('\n\n') : pages,
      version: (await getResolvedPDFJS()).version,
    }
  } finally {
    await document.loadingTask.destroy()
  }
}

/** A new line starts wherever the text's height on the page changes. */
async function textOf(document: Document, pageNumber: number): Promise<string> {
  const {items} = await (await document.getPage(pageNumber)).getTextContent()
  let text = ''
  let lastHeight: number | undefined
  for (const item of items) {
    if (!('str' in item)) continue
    const height: number = item.transform[5]
    text += lastHeight === undefined || lastHeight === height ? item.str : `\n${item.str}`
    lastHeight = height
  }
  return text
}
