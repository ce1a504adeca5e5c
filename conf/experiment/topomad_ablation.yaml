# @package _global_
# TopoMAD with each graph layer, as a variational and as a plain autoencoder
hydra:
  sweeper:
    params:
      dataset: nezha_0822,nezha_0823,batadal
      method: topomad
      method.graph: gat,gcn,none
      method.variational: true,false
      seed: 0,1,2,3,4
