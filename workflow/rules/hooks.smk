from gnncap.workflow import console, workers

os.environ.pop(workers.WORKERS, None)  # those of a workflow that started this one
ON_GPU = any(recipe.on_gpu for recipe in plan.recipes.values())
if ON_GPU and not call.limits_gpus and not call.as_module:
    internals.limit_gpu_jobs(workflow, sys.maxsize)  # the scheduler must know the name by now


onstart:
    jobs = internals.Jobs(workflow)
    # A job reuses the very run that it should make, unless it is forced.
    environment.export_forcing("train_network" in jobs.forced_rules)
    # On a cluster each job checks for itself, since login nodes have no GPU.
    if ON_GPU and jobs.local:
        from gnncap.training.engines.torch.cuda import JOBS_PER_GPU, usable_gpus

        with one_line_errors():
            cards = len(usable_gpus())
        if not call.limits_gpus:
            internals.limit_gpu_jobs(workflow, JOBS_PER_GPU * cards)
    if jobs.local:
        internals.lighten_rounds(workflow)
        if not call.in_conda:
            workers.start()
    else:
        internals.mend_slurm(workflow)
    console.start(logger, plan, jobs.to_run)


onsuccess:
    console.end(logger, plan, made=internals.Jobs(workflow).outputs)


onerror:
    console.end(logger, plan, made=set())
