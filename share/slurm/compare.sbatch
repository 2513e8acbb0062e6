#!/bin/bash
# A table of what seeds.sbatch has left in FOLDER, as FOLDER/comparison.tsv.
# Usage: sbatch --dependency afterok:ARRAY compare.sbatch FOLDER REPORT [OPTIONS]
# REPORT is latent-info, latent-score or elbo-decompose.
#
#SBATCH --ntasks 1
#SBATCH --mem 4G
#SBATCH --time 0:20:00
#SBATCH --kill-on-invalid-dep yes
set -euo pipefail
folder=$1
shift

exec "$@" --table "$folder"/seed-*.h5 -o "$folder/comparison.tsv"
