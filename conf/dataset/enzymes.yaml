# Enzyme structures, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: ENZYMES
anomaly: {minority: 6, ubgold: 1}
settings:
  glocalkd_lr: 1e-5
