// What workflows can read as `$vars`.

export const VARIABLE_KEY = /^[a-z_]\w{0,49}$/i
export const VARIABLE_KEY_RULE = 'must be up to 50 letters, digits and underscores, and not start with a digit'
export const MAX_VARIABLE_LENGTH = 65_536
