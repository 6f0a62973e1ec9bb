# LSF 10.1 or later. bsub answers in a sentence, from which the job's number is taken.
cluster-generic-submit-cmd: >-
  queue={resources.partition};
  submit() {{ reply=$(bsub "$@") && echo "$reply" | sed -n 's/^Job <\([0-9]*\)>.*/\1/p'; }};
  submit ${{queue:+-q $queue}} $OPTIFEAT_SUBMIT_OPTIONS -o .snakemake/log/%J.log -n {threads} -W {resources.runtime}
  -M {resources.mem_mb}MB -R 'span[hosts=1] rusage[mem={resources.mem_mb}MB]'
cluster-generic-status-cmd: >-
  sh -c 'bjobs -noheader -o stat "$0" 2>/dev/null | grep -qE "PEND|PROV|RUN|SUSP|WAIT|UNKWN" && echo running || echo success'
cluster-generic-cancel-cmd: bkill
