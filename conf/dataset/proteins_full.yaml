# Protein structures, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: PROTEINS_full
anomaly: {minority: 2, ubgold: 1}
