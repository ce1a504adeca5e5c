# The slurm preset, with one GPU for each task
defaults:
  - slurm

gres: gpu:1
