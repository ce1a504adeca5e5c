# @package _global_
# How much of a score is memory: with and without twins across folds
hydra:
  sweeper:
    params:
      dataset: proteins_full,enzymes,aids,dhfr,bzr,cox2,dd,nci1,imdb_binary,reddit_binary,collab,tox21_hse,tox21_mmp,tox21_p53,tox21_ppar_gamma,herg
      method: glocal_knn
      labels: minority,ubgold
      deduplicate: false,true
