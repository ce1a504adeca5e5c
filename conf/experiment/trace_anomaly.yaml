# @package _global_
# Finding malware after training on benign traces alone: by n-grams, and by graphs of calls
hydra:
  sweeper:
    params:
      dataset: malbehavd
      method: ngram_knn,ngram_iforest,ngram_lesinn,glocal_knn,glocalkd,ocgin,wl_iforest,wl_lesinn,size
