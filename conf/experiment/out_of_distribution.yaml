# @package _global_
# Trained on one dataset, and tested against the graphs of another
hydra:
  sweeper:
    params:
      dataset: bzr_vs_cox2,aids_vs_dhfr,enzymes_vs_proteins
      method: glocal_knn,wl_nearest,wl_lesinn,size
