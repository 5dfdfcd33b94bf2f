FIGURE_INPUTS = {
    "figure3": [table("runs"), table("tasks")],
    "figure3_train": [table("runs"), table("tasks")],
    "depth_width": [table("runs")],
    "examples": plan.data_files("paper"),
    "controls": [table("controls")],
    "ceiling": [table("ceiling")],
}


rule tabulate_tasks:
    input:
        plan.data_files("paper"),
        stamp=plan.stamp("tasks"),
    output:
        reported(table("tasks"), "Tables"),
    log:
        f"{ROOT}/logs/tables/tasks.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=max(plan.data_mb(spec.data_name) for spec in plan.studies["paper"].values()),
        runtime=5,
    shell:
        "stage tasks {log:q} {input.stamp:q} {output:q}"


rule tabulate_paper:
    input:
        plan.records("paper"),
        stamp=plan.stamp("paper"),
        tasks=table("tasks"),
    output:
        runs=reported(table("runs"), "Tables"),
        thresholds=reported(table("thresholds"), "Tables"),
    log:
        f"{ROOT}/logs/tables/runs.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=5,
    shell:
        "stage runs {log:q} {input.stamp:q} {output.runs:q} {input.tasks:q} {output.thresholds:q}"


for study in ("controls", "ceiling", "scale"):

    rule:
        name:
            f"tabulate_{study}"
        input:
            plan.records(study),
            stamp=plan.stamp(study),
        output:
            reported(table(study), "Tables"),
        log:
            f"{ROOT}/logs/tables/{study}.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=400,
            runtime=5,
        shell:
            "stage runs {log:q} {input.stamp:q} {output:q}"


for name, sources in FIGURE_INPUTS.items():

    rule:
        name:
            f"draw_{name}"
        input:
            sources=sources,
            # The examples read no table, so only the tasks' stamp shows that one was dropped.
            stamps=[plan.stamp("figure"), *[plan.stamp("tasks")] * (name == "examples")],
        output:
            png=reported(figures(name)[0], "Figures"),
            pdf=figures(name)[1],
        log:
            f"{ROOT}/logs/figures/{name}.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=800,
            runtime=5,
        shell:
            "stage figure {log:q} {output.png:q} {output.pdf:q} {input.sources:q}"


rule write_summary:
    input:
        tables=[table(name) for name in ("tasks", "runs", "thresholds", "controls", "ceiling")],
        stamp=plan.stamp("summary"),
    output:
        summary=reported(f"{ROOT}/summary.md", "Summary"),
        claims=reported(table("claims"), "Summary"),
    log:
        f"{ROOT}/logs/summary.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=5,
    shell:
        "stage summary {log:q} {output.summary:q} {output.claims:q} {input.tables:q}"


rule publish:
    input:
        EVERYTHING,
        [table("scale")] * Path(table("scale")).exists(),
    log:
        f"{ROOT}/logs/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        root=lambda wildcards: str(ROOT),
    shell:
        "stage publish {log:q} {params.root:q} {input:q}"
