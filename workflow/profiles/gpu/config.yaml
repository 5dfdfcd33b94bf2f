# One machine with GPUs: snakemake --profile workflow/profiles/gpu
cores: all
rerun-incomplete: true

# This selects device: cuda. An option on the command line replaces a profile's whole entry of that
# name, so the choice would be lost under `config:` or `set-resources:`.
__use_yte__: true
__definitions__:
  - import os
  - os.environ["GNNCAP_GPUS"] = "1"
