#!/bin/bash
# Runs a command beside a one-node Slurm. As root: unshare --net --mount bash with_slurm.sh COMMAND...
set -euo pipefail
if ip -br link show up | grep -qv '^lo '; then
    echo "This must run in a private network: use unshare --net --mount." >&2
    exit 1
fi
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # Slurm cannot resolve names with 127.0.0.1 alone.

state=$(mktemp -d)
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
mount --bind "$state" /etc/slurm # The jobstep plugin drops SLURM_CONF.
cat >"$state/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.sock
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
EnforcePartLimits=ALL
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=12000
PartitionName=main Nodes=localhost Default=YES MaxTime=600 State=UP
PartitionName=short Nodes=localhost MaxTime=9 State=UP
PartitionName=other Nodes=localhost MaxTime=600 State=UP
PartitionName=small Nodes=localhost MaxTime=4 MaxMemPerNode=1500 State=UP
CONF

daemons=()
stop() {
    scancel --user root || true
    for daemon in "${daemons[@]}"; do
        kill "$daemon"
        wait "$daemon" || true
    done
    umount /etc/slurm
    rm -rf "$state"
}
start() {
    "$@" 2>"$state/$1.log" &
    daemons=("$!" "${daemons[@]}")
}
trap stop EXIT

mungekey --create --keyfile "$state/munge.key"
start munged -F --key-file "$state/munge.key" --socket "$state/munge.sock" \
    --pid-file "$state/munged.pid" --seed-file "$state/munge.seed"
for _ in $(seq 300); do [ -S "$state/munge.sock" ] && break; sleep 0.1; done
start slurmctld -D
start slurmd -D -N localhost
for _ in $(seq 300); do [ "$(sinfo -h -p main -o %t)" = idle ] && break; sleep 0.2; done
"$@"
