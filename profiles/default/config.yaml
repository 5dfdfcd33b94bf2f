# Snakemake reads this for every call. It overrides a profile given with --profile, so it must hold
# nothing that a cluster would want to choose. Both plugins come with the package.
logger: gnncap
scheduler: gnncap
