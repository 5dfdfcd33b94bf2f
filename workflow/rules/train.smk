from gnncap.workflow import scheduling, slurm, workers
from gnncap.workflow.console import Console

console = Console(workflow, plan)
ON_GPU = any(recipe.on_gpu for recipe in plan.recipes.values())
GPUS_GIVEN = "gpu" in workflow.global_resources
if ON_GPU and not GPUS_GIVEN and not AS_MODULE:
    # The scheduler must know the name from the start.
    workflow.register_resource("gpu", sys.maxsize)


onstart:
    # A job reuses the very run that it should make, unless it is forced.
    environment.export_forcing("train_network" in {it.name for it in workflow.dag.forcerules})
    with one_line_errors():
        slurm.prepare(workflow)
        # On a cluster each job checks for itself, since login nodes have no GPU.
        if ON_GPU and workflow.local_exec:
            from gnncap.training.engines.torch.cuda import JOBS_PER_GPU, usable_gpus

            found = len(usable_gpus())
            if not GPUS_GIVEN:
                workflow.register_resource("gpu", JOBS_PER_GPU * found)
    if workflow.local_exec:
        scheduling.lighten(workflow)
        if not IN_CONDA:
            workers.start()
    console.start()


onsuccess:
    console.end(succeeded=True)


onerror:
    console.end(succeeded=False)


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
