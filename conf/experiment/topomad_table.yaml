# @package _global_
# TopoMAD, its paper's baselines and metric_residuals on three metrics datasets, with five seeds
hydra:
  sweeper:
    params:
      dataset: nezha_0822,nezha_0823,batadal
      method: metric_residuals,topomad,mahalanobis,lof,ocsvm,iforest,autoencoder,lstm_ed,zscore
      seed: 0,1,2,3,4
