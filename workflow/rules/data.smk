BEFORE_TRAINING = 10**6


rule enumerate_halves:
    input:
        stamp=plan.stamp("halves/{name}"),
    output:
        f"{ROOT}/halves/{{name}}.npz",
    log:
        f"{ROOT}/logs/halves/{{name}}.log",
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: plan.halves_mb(wildcards.name),
        runtime=5,
    shell:
        "stage halves {log:q} {input.stamp:q} {output:q}"


rule assemble_dataset:
    input:
        stamp=plan.stamp("data/{name}"),
        halves=lambda wildcards: plan.halves_file(wildcards.name),
    output:
        f"{ROOT}/data/{{name}}.npz",
    log:
        f"{ROOT}/logs/data/{{name}}.log",
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: plan.data_mb(wildcards.name),
        runtime=5,
    shell:
        "stage data {log:q} {input.stamp:q} {input.halves:q} {output:q}"
