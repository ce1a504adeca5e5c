# Discussion threads (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: REDDIT-BINARY
anomaly: {minority: 1, ubgold: -1}
