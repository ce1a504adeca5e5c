# @package _global_
# GLocalKD with both loss terms, the node term alone and the graph term alone
hydra:
  sweeper:
    params:
      dataset: proteins_full,enzymes,aids,dhfr,bzr,cox2,dd,nci1,imdb_binary,reddit_binary,collab,tox21_hse,tox21_mmp,tox21_p53,tox21_ppar_gamma,herg
      method: glocalkd,glocalkd_padded
      method.terms: both,node,graph
