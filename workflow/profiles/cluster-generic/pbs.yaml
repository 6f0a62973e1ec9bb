# PBS Professional and OpenPBS.
cluster-generic-submit-cmd: >-
  queue={resources.partition};
  qsub ${{queue:+-q $queue}} $OPTIFEAT_SUBMIT_OPTIONS -j oe -o .snakemake/log/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$((60 * {resources.runtime}))
cluster-generic-status-cmd: >-
  sh -c 'qstat -f "$0" 2>/dev/null | grep -q "job_state = [^CF]" && echo running || echo success'
cluster-generic-cancel-cmd: qdel
