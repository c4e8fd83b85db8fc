# An example: each job of a sweep gets one GPU. Copy it to your own configs/hydra/launcher/ and
# fill in your cluster's names. Then: annlab train -m hydra/launcher=slurm_gpu device=cuda ...
defaults:
  - submitit_slurm

partition: null  # the cluster's default
account: null
gres: gpu:1  # null for none
cpus_per_task: 2
mem_gb: 8
timeout_min: 60
array_parallelism: 16  # jobs that run at a time
setup: []  # shell lines to run first, such as "module load cuda"
