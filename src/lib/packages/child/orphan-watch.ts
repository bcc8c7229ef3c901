// A thread that ends the host when its parent is gone, even while a package keeps the main thread from noticing.
import {workerData as parentPid} from 'node:worker_threads'
import {dieIfOrphaned} from '../../support/parent.js'

setInterval(dieIfOrphaned, 1000, parentPid)
