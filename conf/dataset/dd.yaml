# Large protein structures (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: DD
anomaly: {minority: 2, ubgold: 1}
