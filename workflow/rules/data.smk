BEFORE_TRAINING = 10**6


rule enumerate_halves:
    input:
        stamp=plan.stamp("halves/{name}"),
    output:
        plan.path("halves/{name}.npz"),
    log:
        log_file("halves/{name}"),
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: needs.halves_mb(plan.halves[wildcards.name]),
        runtime=5,
    shell:
        stage("halves", "{input.stamp:q} {output:q}")


rule assemble_dataset:
    input:
        stamp=plan.stamp("data/{name}"),
        halves=lambda wildcards: plan.path(plan.halves_file(wildcards.name)),
    output:
        plan.path("data/{name}.npz"),
    log:
        log_file("data/{name}"),
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: needs.data_mb(plan.data_sets[wildcards.name]),
        runtime=5,
    shell:
        stage("data", "{input.stamp:q} {input.halves:q} {output:q}")
