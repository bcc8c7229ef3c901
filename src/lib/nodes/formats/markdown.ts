import type {NodeHtmlMarkdownOptions} from 'node-html-markdown'
import {z} from 'zod'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {setField} from '../shared/fields.js'
import {flag, listOf, missing, names, text} from '../shared/parameters.js'

const SHOWDOWN_SWITCHES = [
  'backslashEscapesHTMLTags',
  'completeHTMLDocument',
  'customizedHeaderId',
  'disableForced4SpacesIndentedSublists',
  'emoji',
  'encodeEmails',
  'excludeTrailingPunctuationFromURLs',
  'ghCodeBlocks',
  'ghCompatibleHeaderId',
  'ghMentions',
  'literalMidWordAsterisks',
  'literalMidWordUnderscores',
  'noHeaderId',
  'openLinksInNewWindow',
  'parseImgDimensions',
  'rawHeaderId',
  'rawPrefixHeaderId',
  'requireSpaceBeforeHeadingText',
  'simpleLineBreaks',
  'simplifiedAutoLink',
  'smartIndentationFix',
  'splitAdjacentBlockquotes',
  'strikethrough',
  'tables',
  'tablesHeaderId',
  'tasklists',
]

/** An option that the node does not have set keeps the library's default. */
const toHtmlOptions = z.object({
  ...Object.fromEntries(SHOWDOWN_SWITCHES.map((name) => [name, z.coerce.boolean().optional()])),
  ghMentionsLink: z.string().optional(),
  headerLevelStart: z.coerce.number().optional(),
  prefixHeaderId: z.string().optional(),
})

const replacementShape = {pattern: text(), replacement: text()}
const escapeRule = z.object({value: z.object(replacementShape).optional()}).prefault({})

const toMarkdownOptions = z.object({
  bulletMarker: text(),
  codeFence: text(),
  emDelimiter: text(),
  strongDelimiter: text(),
  codeBlockStyle: z.enum(['fence', 'indented']).optional(),
  maxConsecutiveNewlines: z.coerce.number().optional(),
  keepDataImages: flag(false),
  useLinkReferenceDefinitions: flag(false),
  ignore: names(),
  blockElements: names(),
  globalEscape: escapeRule,
  lineStartEscape: escapeRule,
  // The editor saves this as an empty list until it has an entry.
  textReplace: z.union([z.object({values: listOf(replacementShape)}), z.tuple([])]).optional(),
})

const parameters = z.object({
  mode: z.enum(['markdownToHtml', 'htmlToMarkdown']).default('htmlToMarkdown'),
  html: z.string(),
  markdown: z.string().nullish(),
  destinationKey: text('data'),
  options: toMarkdownOptions.extend(toHtmlOptions.shape).prefault({}),
})

type Parameters = z.output<typeof parameters>
type Converter = (given: Parameters) => string | null | undefined

export const markdown = defineNode({
  type: 'n8n-nodes-base.markdown',
  versions: [1],
  parameters,
  issues: (node) => missing(node, node.parameters.mode === 'markdownToHtml' ? 'markdown' : 'html'),
  async run(context) {
    const convert = await (context.parameters.forItem(0).mode === 'markdownToHtml' ? toHtml() : toMarkdown())
    const items = mapItems(context, (item, index) => {
      const given = context.parameters.forItem(index)
      const json = {...item.json}
      setField(json, given.destinationKey, convert(given))
      return {json}
    })
    return {outputs: [items]}
  },
})

async function toHtml(): Promise<Converter> {
  const {default: showdown} = await import('showdown')
  return ({markdown, options}) => {
    const chosen = Object.entries(toHtmlOptions.parse(options)).filter(([, value]) => value !== undefined)
    return markdown && new showdown.Converter(Object.fromEntries(chosen)).makeHtml(markdown)
  }
}

async function toMarkdown(): Promise<Converter> {
  const {NodeHtmlMarkdown} = await import('node-html-markdown')
  return ({html, options}) => NodeHtmlMarkdown.translate(html, translatorOptions(toMarkdownOptions.parse(options)))
}

/** A pattern is plain text, as in n8n, and so replaces its first occurrence only. */
function translatorOptions(options: z.output<typeof toMarkdownOptions>): Partial<NodeHtmlMarkdownOptions> {
  const {globalEscape, lineStartEscape, textReplace} = options
  const pair = (rule?: {pattern: string; replacement: string}): unknown => rule && [rule.pattern, rule.replacement]
  const all = {
    ...options,
    globalEscape: pair(globalEscape.value),
    lineStartEscape: pair(lineStartEscape.value),
    textReplace: textReplace && !Array.isArray(textReplace) && textReplace.values.map(pair),
  }
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value))
}
