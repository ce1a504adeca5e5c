# @package _global_
# The slurm preset, with one GPU for each task
defaults:
  - slurm

hydra:
  launcher:
    gres: gpu:1
