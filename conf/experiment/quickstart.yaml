# @package _global_
# The paper's methods on MUTAG, offline
hydra:
  sweeper:
    params:
      dataset: mutag
      method: glocalkd,glocalkd_padded,ocgcn,wl_iforest,wl_lesinn,pk_iforest,pk_lesinn,infograph_iforest,infograph_lesinn,size
