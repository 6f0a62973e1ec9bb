# Snakemake would merge the two files, so the default study steps aside for --configfile.
if not workflow.overwrite_configfiles:

    configfile: "config/config.yaml"


include: "workflow/Snakefile"


# An included file cannot choose the default target.
rule study:
    default_target: True
    input:
        rules.all.input,
