# Researchers' ego networks (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: COLLAB
anomaly: {minority: 2, ubgold: 1}
