import {text} from '../../shared/parameters.js'

/** The Delimiter option, which is empty when none was chosen. The editor's field takes no tab, so authors type `\t`. */
export const delimiter = text().transform((typed) => (typed === '\\t' ? '\t' : typed))
