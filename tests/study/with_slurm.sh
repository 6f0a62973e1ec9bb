#!/bin/bash
# Runs a command beside a Slurm of two nodes and two partitions. `crash NODE` cuts a node's power.
# As root: unshare --net --mount --pid --fork --kill-child --mount-proc bash with_slurm.sh COMMAND...
# All that it starts ends with it, as it is the first process of its namespace.
set -euo pipefail
read -r pid _ </proc/self/stat # It is 1 only if the mounts are private, and the processes too.
if [ "$pid" != 1 ] || ip -br link show up | grep -qv '^lo '; then
    echo "This must run in private namespaces: see its second line." >&2
    exit 1
fi
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # Slurm cannot resolve names with 127.0.0.1 alone.

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node1" "$state/node2"
mount --bind "$state" /etc/slurm # The jobstep plugin drops SLURM_CONF.
cat >"$state/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.sock
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/%n.pid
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
JobRequeue=0
KillWait=5
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6821 CPUs=4 RealMemory=12000
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6822 CPUs=4 RealMemory=12000
PartitionName=short Nodes=node1,node2 Default=YES MaxTime=5 State=UP
PartitionName=long Nodes=node1,node2 MaxTime=600 State=UP
CONF

mungekey --create --keyfile "$state/munge.key"
munged -F --key-file "$state/munge.key" --socket "$state/munge.sock" \
    --pid-file "$state/munged.pid" --seed-file "$state/munge.seed" 2>"$state/munged.log" &
for _ in $(seq 300); do [ -S "$state/munge.sock" ] && break; sleep 0.1; done
slurmctld -D 2>"$state/slurmctld.log" &
for node in node1 node2; do
    # In a namespace of its own, so that one kill ends the daemon and all its jobs at once.
    unshare --pid --fork --kill-child --mount-proc \
        bash -c "slurmd -D -N $node & wait" 2>"$state/$node.log" &
    echo $! >"$state/$node.power"
    disown
done
for _ in $(seq 300); do [ "$(sinfo -h -p short -o %t)" = idle ] && break; sleep 0.2; done

crash() {
    kill -KILL "$(cat "/etc/slurm/$1.power")"
    # The controller would take minutes to notice.
    scontrol update NodeName="$1" State=DOWN Reason=crashed
}
export -f crash
"$@"
