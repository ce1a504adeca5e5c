# Benzodiazepine receptor ligands, with attributes (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: BZR
anomaly: {minority: 1, ubgold: -1}
