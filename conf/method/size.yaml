# Control: how far a graph's size is from the usual
_target_: baselines.size.SizeControl
cost: 0.1
