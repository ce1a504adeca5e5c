# @package _global_
# AUROC against the share of anomalies in training
hydra:
  sweeper:
    params:
      dataset: proteins_full,enzymes,aids,dhfr,bzr,cox2,dd,nci1,imdb_binary,reddit_binary,collab,tox21_hse,tox21_mmp,tox21_p53,tox21_ppar_gamma,herg
      method: glocalkd,glocalkd_padded,ocgcn,glocal_knn
      contamination: 0,0.04,0.08,0.12,0.16
