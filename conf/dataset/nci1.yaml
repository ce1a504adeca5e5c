# Molecules screened against lung cancer (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: NCI1
anomaly: 0
