# One machine with GPUs: snakemake --profile workflow/profiles/gpu
cores: all
rerun-incomplete: true
# This selects device: cuda. A `config:` entry here would be dropped by any --config.
set-resources:
  train_network:
    gpu: 1
