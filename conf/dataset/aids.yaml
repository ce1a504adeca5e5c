# Molecules screened against HIV, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: AIDS
anomaly: 0
settings:
  glocalkd_lr: 1e-5
