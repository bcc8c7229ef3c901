const names = (list: string): string[] => list.split(/\s+/)

/** n8n's extension methods. A call of one of these names is dispatched on the type of its receiver. */
export const EXTENSION_NAMES: ReadonlySet<string> = new Set([
  ...names('isEmpty isNotEmpty toJsonString toBoolean toInt toFloat toNumber toDateTime format'),
  ...names(`base64Decode base64Encode extractDomain extractEmail extractUrl extractUrlPath hash isDomain isEmail
    isNumeric isUrl length parseJson quote removeMarkdown removeTags replaceSpecialChars toDate toDecimalNumber
    toSentenceCase toSnakeCase toTitleCase toWholeNumber urlDecode urlEncode`),
  ...names('abs ceil floor isEven isInteger isOdd round'),
  ...names(`append average chunk compact difference first intersection last max merge mergeIntoObject min pluck
    randomItem removeDuplicates renameKeys reverse smartJoin sum union unique`),
  ...names('hasField keepFieldsContaining keys removeField removeFieldsContaining values'),
  ...names('beginningOf diffTo diffToNow endOfMonth extract isBetween isDst isInLast isWeekend minus plus'),
])
