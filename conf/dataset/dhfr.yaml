# Dihydrofolate reductase inhibitors, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: DHFR
anomaly: -1
settings:
  glocalkd_lr: 1e-5
