# @package _global_
# The GLocalKD paper's main table, with the size control and glocal_knn
hydra:
  sweeper:
    params:
      dataset: proteins_full,enzymes,aids,dhfr,bzr,cox2,dd,nci1,imdb_binary,reddit_binary,collab,tox21_hse,tox21_mmp,tox21_p53,tox21_ppar_gamma,herg
      method: glocalkd,glocalkd_padded,ocgcn,wl_iforest,wl_lesinn,pk_iforest,pk_lesinn,infograph_iforest,infograph_lesinn,size,glocal_knn
