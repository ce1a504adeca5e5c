# @package _global_
# Classifiers of API-call traces
hydra:
  sweeper:
    params:
      dataset: malbehavd,malapi
      method: ngram_stack,api_cnn,ngram_forest
