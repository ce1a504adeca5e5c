# @package _global_
# Four later graph-level detectors, with UB-GOLD's anomaly classes and folds
labels: ubgold
hydra:
  sweeper:
    params:
      dataset: bzr,cox2,dhfr,enzymes,imdb_binary
      method: ocgin,ocgtl,goodd,signet
