# One machine with GPUs: snakemake --profile workflow/profiles/gpu
cores: all
rerun-incomplete: true
config:
  device: cuda
