export {suggestion} from '../../support/suggestion.js'
