# Grid Engine. It counts memory by the slot. Sites name the parallel environment differently.
cluster-generic-submit-cmd: >-
  queue={resources.partition}; slots=$([ {threads} = 1 ] || echo -pe smp {threads});
  qsub -terse -cwd -S /bin/sh ${{queue:+-q $queue}} $slots $OPTIFEAT_SUBMIT_OPTIONS -j y -o .snakemake/log/
  -l mem_free=$(({resources.mem_mb} / {threads}))M -l h_rt=$((60 * {resources.runtime}))
cluster-generic-status-cmd: >-
  sh -c 'qstat -j "$0" >/dev/null 2>&1 && echo running || echo success'
cluster-generic-cancel-cmd: qdel
