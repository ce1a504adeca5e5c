# Your copy of the Alibaba Cloud security challenge's training log: dataset.path=PATH
_target_: gad_bench.data.traces.load_tianchi
path: null  # tianchi/train.csv in the data folder
normal: 0
settings:
  majority_share: 0.027  # of the normal files, for api_cnn, as in its contest entry
