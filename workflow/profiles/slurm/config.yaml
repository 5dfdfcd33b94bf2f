# Slurm: snakemake --profile workflow/profiles/slurm
# Each rule states its own memory, time, threads and GPU. docs/cluster.md shows what to adapt.
executor: slurm
jobs: 50
retries: 2
latency-wait: 60
rerun-incomplete: true
keep-going: true

# Short jobs share an allocation. Slurm's executor runs a group's jobs one after another, so a group
# must ask for one core: only then is its time limit the sum of theirs.
cores: 1
groups:
  enumerate_halves: data
  assemble_dataset: data
  train_network: train
group-components:
  data: 12
  train: 20

# With device: cuda, an allocation has one GPU, and its networks take turns.
resources:
  gpu: 1
set-resource-scopes:
  gpu: local

# Where Slurm keeps no accounts, the executor would ask sacct about its jobs for ever.
__use_yte__: true
__definitions__:
  - from gnncap.workflow import slurm
?if not slurm.keeps_accounts():
  slurm-status-command: squeue
  slurm-init-seconds-before-status-checks: ?slurm.seconds_between_looks()
