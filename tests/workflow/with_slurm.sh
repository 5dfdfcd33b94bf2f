#!/usr/bin/env bash
# Runs a command beside a throwaway one-node Slurm:
#
#     sudo tests/workflow/with_slurm.sh .venv/bin/pytest -m slurm
#
# It needs Linux, root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The daemons
# live in private namespaces with only a loopback network, and end with the command.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --mount --net --uts --pid --fork --mount-proc --kill-child "$0" "$@"
fi

PATH="$PATH:/usr/sbin:/sbin"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo wants an address besides 127.0.0.1
mkdir -p /run/munge
for folder in /etc/slurm /etc/munge /run/munge /var/lib/munge /var/log/munge /var/lib/slurm; do
    mount -t tmpfs -o mode=755 tmpfs "$folder"
done

cat > /etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/var/lib/slurm/state
SlurmdSpoolDir=/var/lib/slurm/spool
SlurmctldPidFile=/var/lib/slurm/slurmctld.pid
SlurmdPidFile=/var/lib/slurm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
MpiDefault=none
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:fake:1
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
echo "Name=gpu Type=fake File=/dev/null" > /etc/slurm/gres.conf

mungekey
munged --foreground --force > /var/lib/slurm/munged.log 2>&1 &
until munge --no-input > /dev/null 2>&1; do sleep 0.2; done
slurmctld -D > /var/lib/slurm/slurmctld.log 2>&1 &
slurmd -D > /var/lib/slurm/slurmd.log 2>&1 &
timeout 60 sh -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 0.5; done' ||
    { tail /var/lib/slurm/*.log; exit 1; }
"$@"
