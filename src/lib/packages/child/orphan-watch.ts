// A thread that ends the host when its parent is gone, even while a package keeps the main thread from noticing.
import {workerData as parentPid} from 'node:worker_threads'

setInterval(() => {
  if (process.ppid !== parentPid) process.kill(process.pid, 'SIGKILL')
}, 1000)
