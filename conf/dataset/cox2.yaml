# Cyclooxygenase-2 inhibitors, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: COX2
anomaly: {minority: 1, ubgold: -1}
