# What the jobs need under `snakemake --sdm conda`. The pins equal those of requirements.txt.
name: gnncap
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - cloudpickle==3.1.3
      - filelock==4.7.0
      - igraph==1.0.0
      - loky==3.7.0
      - matplotlib==3.11.2
      - networkx==3.7
      - numpy==2.6.0
      - ortools==9.15.6755
      - pandas==3.1.2
      - pydantic==2.14.4
      - pynauty==2.8.8.1 # conda-forge has no build of it for this Python
      - pyyaml==6.0.5
      - scipy==1.18.1
      - seaborn==0.13.2
      - tabulate==0.10.0
      - torch==2.15.0
      - torch-geometric==2.8.1
      - tqdm==4.70.2
