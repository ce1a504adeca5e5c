# Distance to the nearest training graphs, locally and globally. No training and no tuning
_target_: gad_bench.models.glocal_knn.detector.GlocalKNN
cost: 2
