# Control for metrics: the largest z-score of each time step
_target_: baselines.per_step.LargestZScore
cost: 1
