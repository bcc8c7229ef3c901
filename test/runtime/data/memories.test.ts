import {describe} from 'vitest'
import {memoriesContract} from './memories.contract.js'

describe('memories on SQLite', () => memoriesContract(() => ({})))
