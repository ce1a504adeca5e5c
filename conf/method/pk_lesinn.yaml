# Propagation kernel, then LESINN
_target_: baselines.two_step.TwoStep
embedder:
  _target_: baselines.embedders.pk.Propagation
  steps: 5
  landmarks: 2000
scorer:
  _target_: baselines.scorers.lesinn.LESINN
  n_subsets: 50
  subset_size: 8
cost: 1
