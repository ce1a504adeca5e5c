# One Slurm job array for the sweep, with a task for each cell
defaults:
  - submitit_slurm

name: gad-bench
submitit_folder: ${root}/work/slurm/%j
cpus_per_task: ${threads}
mem_gb: 8
timeout_min: 240
max_num_timeout: 10  # a task that runs out of time is queued again, and goes on from its checkpoint
array_parallelism: 256
