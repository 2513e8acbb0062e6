#!/bin/bash
# A fit on several nodes, with one rank on each, that requeues itself at the time limit.
# Usage: sbatch multi-node.sbatch OUTPUT TOOL [OPTIONS] INPUT
#
#SBATCH --nodes 4
#SBATCH --ntasks-per-node 1
#SBATCH --cpus-per-task 16
#SBATCH --mem 64G
#SBATCH --time 4:00:00
#SBATCH --signal USR1@300
#SBATCH --requeue
#SBATCH --open-mode append
set -euo pipefail
output=$1
shift

trap : TERM
status=0
srun --mpi pmix --cpus-per-task "$SLURM_CPUS_PER_TASK" \
    "$@" --mpi --checkpoint "$output.ckpt" -o "$output" || status=$?

# 75 is a stop with a checkpoint. A job that was pre-empted or cancelled is no longer running, and
# is left to Slurm. A hundred turns mean that they are too short to get anywhere.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < 100)) &&
    [[ $(squeue --noheader --jobs "$SLURM_JOB_ID" --format %T) == RUNNING ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
