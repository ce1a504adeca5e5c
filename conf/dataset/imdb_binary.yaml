# Actors' ego networks (TUDataset)
_target_: gad_bench.data.tu.load_published
archive: IMDB-BINARY
anomaly: 0
