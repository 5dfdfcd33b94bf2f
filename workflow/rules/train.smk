rule train_network:
    input:
        stamp=plan.stamp("runs/{run}"),
        data=lambda wildcards: plan.path(plan.data_file(wildcards.run)),
    output:
        # It stands for the folder runs/{run}, which Snakemake must never delete.
        plan.path(receipt("{run}")),
    log:
        log_file("train/{run}"),
    # Long jobs go first, so that no core idles at the end.
    priority: lambda wildcards: int(needs.training_seconds(plan.recipes[wildcards.run]))
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: attempt * needs.training_mb(plan.recipes[wildcards.run]),
        runtime=lambda wildcards, attempt: attempt
        * needs.training_minutes(plan.recipes[wildcards.run]),
        gpu=lambda wildcards: int(plan.recipes[wildcards.run].on_gpu),
    shell:
        stage("train", "{input.stamp:q} {input.data:q} {output:q}")
