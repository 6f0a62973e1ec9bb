usage:
  mandatory-flags:
    desc: >-
      The Snakefile imports the optifeat package. Create and activate the environment of
      environment.yml first.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
