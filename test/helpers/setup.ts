// Each logger flushes on exit, and the test files that share a process make many.
process.setMaxListeners(0)
