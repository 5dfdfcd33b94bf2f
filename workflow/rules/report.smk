REPORT_MB = 500 + max(map(needs.data_mb, plan.data_sets.values()))

for study in STUDIES.values():

    rule:
        name:
            f"tabulate_{study.table}"
        input:
            on_demand(plan.receipts, study),
            stamp=plan.stamp(f"tables/{study.table}"),
        output:
            reported(table(study.table), "Tables"),
        log:
            log_file(f"tables/{study.table}"),
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=400,
            runtime=5,
        params:
            caption=study.caption,
        shell:
            stage("runs", "{input.stamp:q} {output:q}")

    for product in study.products:
        if isinstance(product, Figure):

            rule:
                name:
                    f"draw_{product.name}"
                input:
                    plan.paths(plan.input_files(study, product)),
                    stamp=plan.stamp(f"figures/{product.name}"),
                output:
                    png=reported(product.files[0], "Figures"),
                    pdf=plan.path(product.files[1]),
                log:
                    log_file(f"figures/{product.name}"),
                conda:
                    ENVIRONMENT
                threads: 1
                resources:
                    mem_mb=REPORT_MB,
                    runtime=5,
                params:
                    caption=product.caption,
                shell:
                    stage("figure", "{input.stamp:q} {output.png:q} {output.pdf:q}")

        else:

            rule:
                name:
                    f"tabulate_{product.name}"
                input:
                    plan.paths(plan.input_files(study, product)),
                    stamp=plan.stamp(f"tables/{product.name}"),
                output:
                    reported(table(product.name), "Tables"),
                log:
                    log_file(f"tables/{product.name}"),
                conda:
                    ENVIRONMENT
                threads: 1
                resources:
                    mem_mb=REPORT_MB,
                    runtime=5,
                params:
                    caption=product.caption,
                shell:
                    stage("table", "{input.stamp:q} {output:q}")


rule write_summary:
    input:
        plan.paths(summarised()),
        stamp=plan.stamp("summary"),
    output:
        [reported(file, "Summary") for file in SUMMARY],
        plan.path("findings.html"),  # for the report's first page
        plan.path(FINDINGS),
    log:
        log_file("summary"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=400,
        runtime=5,
    params:
        caption="Each claim with its measurement and its verdict. The table adds the rules.",
    shell:
        stage("summary", "{input.stamp:q} {output:q}")


for name, target in {"publish": reference.ALL, "publish_bench": "bench"}.items():

    rule:
        name:
            name
        input:
            on_demand(reference.published_files, plan, target),
        log:
            log_file(name),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            target=target,
        shell:
            stage("publish", OWNER + " {params.target}")
