_target_: tests.runner.methods.Scripted
act: work
log: null
until: null
noise: 1.0
