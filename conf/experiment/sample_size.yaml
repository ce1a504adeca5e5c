# @package _global_
# AUROC against the share of the training normals that is used
hydra:
  sweeper:
    params:
      dataset: proteins_full,enzymes,aids,dhfr,bzr,cox2,dd,nci1,imdb_binary,reddit_binary,collab,tox21_hse,tox21_mmp,tox21_p53,tox21_ppar_gamma,herg
      method: glocalkd,glocalkd_padded,ocgcn,glocal_knn
      train_fraction: 0.05,0.25,0.5,0.75,1
