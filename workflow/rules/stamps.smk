with one_line_errors():
    OUTDATED = [plan.stamp(job) for job in stamps.outdated(plan)] if call.by_user else []

if OUTDATED:

    rule write_stamps:
        input:
            force_outdated,
        output:
            OUTDATED,
        log:
            log_file("stamps"),
        localrule: True
        conda:
            ENVIRONMENT
        shell:
            stage("stamps", OWNER)
