ON_GPU = plan.config.device == "cuda"
GPUS_GIVEN = "gpu" in workflow.global_resources
if ON_GPU and not GPUS_GIVEN:
    workflow.register_resource(
        "gpu", sys.maxsize
    )  # the scheduler must know the name from the start


onstart:
    # On a cluster each job checks for itself, since login nodes have no GPU.
    if ON_GPU and workflow.local_exec:
        with one_line_errors():
            from gnncap.training.engines.torch.cuda import gpu_count

            found = gpu_count()
        if not GPUS_GIVEN:
            workflow.register_resource("gpu", found)


rule train_network:
    input:
        data=lambda wildcards: plan.data_file(wildcards.run),
        stamps=lambda wildcards: plan.training_stamps(wildcards.run),
    output:
        # The checkpoint beside them is not declared, so that it outlives a failed job.
        record=f"{ROOT}/runs/{{run}}/record.json",
        weights=f"{ROOT}/runs/{{run}}/weights.npz",
    log:
        f"{ROOT}/logs/train/{{run}}.log",
    # Long jobs go first, so that no core idles at the end.
    priority: lambda wildcards: int(plan.training_seconds(wildcards.run))
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: attempt * plan.training_mb(wildcards.run),
        runtime=lambda wildcards, attempt: attempt * plan.training_minutes(wildcards.run),
        gpu=int(ON_GPU),
    params:
        spec=lambda wildcards: plan.runs[wildcards.run].to_json(),
    shell:
        "stage train {log:q} {params.spec:q} {input.data:q} {output.record:q} {input.stamps:q}"
